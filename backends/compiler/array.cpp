#include "backends/compiler/array.h"

#include <algorithm>
#include <cstring>
#include <new>

namespace conformance::compiler {
namespace {

void copy_from_axis(const Array& source, const Array& target, std::size_t axis,
                    const std::byte* from, std::byte* to) {
  const std::size_t width = size_of(source.dtype);
  if (axis == source.sizes.size()) {
    std::memcpy(to, from, width);
  } else if (axis + 1 == source.sizes.size() && source.strides[axis] == 1 &&
             target.strides[axis] == 1) {
    std::memcpy(to, from, width * source.sizes[axis]);
  } else {
    for (std::int64_t index = 0; index < source.sizes[axis]; ++index) {
      copy_from_axis(source, target, axis + 1, from + (index * source.strides[axis] * width),
                     to + (index * target.strides[axis] * width));
    }
  }
}

}  // namespace

Memory::Memory(std::size_t size) : size_(size) {
  constexpr std::align_val_t aligned{alignment};
  bytes_.reset(static_cast<std::byte*>(operator new(padded_size(), aligned)),
               [](std::byte* bytes) { operator delete(bytes, aligned); });
  std::memset(bytes_.get() + size, 0, padded_size() - size);
}

Memory::Memory(std::span<const std::byte> bytes) : Memory(bytes.size()) {
  std::ranges::copy(bytes, bytes_.get());
}

std::byte* Memory::mutable_data() {
  if (bytes_.use_count() > 1) bytes_ = Memory({data(), size_}).bytes_;
  ++version_;
  return bytes_.get();
}

void Memory::grow(std::size_t size) {
  const Memory larger(std::max(size, size_));
  std::copy_n(data(), size_, larger.bytes_.get());
  size_ = larger.size_;
  bytes_ = larger.bytes_;
  ++version_;
}

std::size_t byte_extent(const Array& array) {
  const Tensor view{.sizes = array.sizes, .strides = array.strides, .offset = array.offset};
  return storage_extent(view) * size_of(array.dtype);
}

Array allocate(DType dtype, Shape sizes, Shape strides) {
  Array array{nullptr, dtype, std::move(sizes), std::move(strides)};
  array.memory = std::make_shared<Memory>(byte_extent(array));
  return array;
}

Array make_array(const DenseTensor& values) {
  return {std::make_shared<Memory>(values.data.bytes()), values.dtype(), values.sizes,
          contiguous_strides(values.sizes)};
}

DenseTensor read_values(const Array& array) {
  const Array packed = allocate(array.dtype, array.sizes, contiguous_strides(array.sizes));
  copy_elements(array, packed);
  Elements data(array.dtype, {packed.data(), packed.memory->size()});
  if (!array.conj && !array.neg) return {array.sizes, std::move(data)};
  return gather({.dtype = array.dtype,
                 .sizes = packed.sizes,
                 .strides = packed.strides,
                 .conj = array.conj,
                 .neg = array.neg},
                data);
}

void copy_elements(const Array& source, const Array& target) {
  std::byte* to = target.mutable_data();
  if (element_count(source.sizes) > 0) copy_from_axis(source, target, 0, source.data(), to);
}

}  // namespace conformance::compiler
