#include "backends/compiler/array.h"

#include <algorithm>
#include <cstring>
#include <new>

#include "backends/compiler/errors.h"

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

constexpr std::align_val_t aligned{Memory::alignment};

struct Release {
  void operator()(std::byte* bytes) const { operator delete(bytes, aligned); }
};

}  // namespace

/// Each that exists is up to date.
struct Memory::Copies {
  void allocate_on_host(const Memory& memory) {
    host.reset(static_cast<std::byte*>(operator new(memory.padded_size(), aligned)));
    std::memset(host.get() + memory.size(), 0, memory.padded_size() - memory.size());
  }

  void allocate_in(std::shared_ptr<Space> where, std::size_t size) {
    space = std::move(where);
    remote = space->allocate(size);
    remote_size = size;
  }

  std::unique_ptr<std::byte, Release> host;
  std::shared_ptr<Space> space;
  Space::Allocation remote;
  std::size_t remote_size = 0;
};

Memory::Memory(std::size_t size, std::shared_ptr<Space> space)
    : size_(size), copies_(std::make_shared<Copies>()) {
  space ? copies_->allocate_in(std::move(space), size) : copies_->allocate_on_host(*this);
}

Memory::Memory(std::span<const std::byte> bytes) : Memory(bytes.size()) {
  std::ranges::copy(bytes, copies_->host.get());
}

std::shared_ptr<Memory> Memory::borrow(std::shared_ptr<Loan> loan, std::size_t size) {
  Memory memory;
  memory.size_ = size;
  if (loan->space()) memory.copies_ = std::make_shared<Copies>();
  memory.loan_ = std::move(loan);
  return std::make_shared<Memory>(std::move(memory));
}

void Memory::require_own() const {
  if (loan_) throw Unsupported("borrowed memory can only be read, and only where it is");
}

const std::byte* Memory::data() const {
  if (loan_ && !loan_->space()) return loan_->data();
  if (loan_) {
    // Its owner may have written to it since the last time.
    if (!copies_->host) copies_->allocate_on_host(*this);
    loan_->space()->download(copies_->host.get(), reinterpret_cast<Address>(loan_->data()), size_);
  } else if (!copies_->host) {
    // A download can throw, and must then leave no copy.
    Copies fetched;
    fetched.allocate_on_host(*this);
    copies_->space->download(fetched.host.get(), *copies_->remote, size_);
    copies_->host = std::move(fetched.host);
  }
  return copies_->host.get();
}

std::byte* Memory::data_in(const std::shared_ptr<Space>& space, std::size_t extent) const {
  if (loan_ && loan_->space() == space) return loan_->data();
  require_own();
  if (space && space == copies_->space && extent <= copies_->remote_size)
    return pointer_to(*copies_->remote);
  const std::byte* on_host = data();
  if (!space) return copies_->host.get();
  copies_->allocate_in(space, std::max(size_, extent));
  space->upload(*copies_->remote, on_host, copies_->remote_size);
  return pointer_to(*copies_->remote);
}

std::byte* Memory::mutable_data() {
  require_own();
  const std::span bytes(data(), size_);
  if (copies_.use_count() > 1) copies_ = Memory(bytes).copies_;
  *copies_ = {std::move(copies_->host)};
  ++version_;
  return copies_->host.get();
}

void Memory::grow(std::size_t size) {
  require_own();
  const Memory larger(std::max(size, size_));
  std::copy_n(data(), size_, larger.copies_->host.get());
  size_ = larger.size_;
  copies_ = larger.copies_;
  ++version_;
}

std::byte* Array::data_in(const std::shared_ptr<Space>& space) const {
  return memory->data_in(space, space ? byte_extent(*this) : 0) + (offset * size_of(dtype));
}

std::size_t byte_extent(const Array& array) {
  const Tensor view{.sizes = array.sizes, .strides = array.strides, .offset = array.offset};
  return storage_extent(view) * size_of(array.dtype);
}

Array allocate(DType dtype, Shape sizes, Shape strides, std::shared_ptr<Space> space) {
  Array array{nullptr, dtype, std::move(sizes), std::move(strides)};
  array.memory = std::make_shared<Memory>(byte_extent(array), std::move(space));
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
