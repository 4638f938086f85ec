#include "program/tensor.h"

#include <functional>
#include <numeric>

namespace conformance {
namespace {

Scalar negate(const Scalar& value) {
  if (value.category() >= Category::Floating) return -value.to_complex();
  return static_cast<std::int64_t>(-static_cast<std::uint64_t>(value.to_int()));
}

Scalar apply_bits(const Tensor& tensor, Scalar value) {
  if (tensor.conj) value = std::conj(value.to_complex());
  return tensor.neg ? negate(value) : value;
}

std::size_t byte_offset(const Tensor& tensor, std::int64_t position) {
  const Shape index = unravel(position, tensor.sizes);
  return size_of(tensor.dtype) *
         std::inner_product(index.begin(), index.end(), tensor.strides.begin(), tensor.offset);
}

}  // namespace

std::int64_t element_count(const Shape& sizes) {
  return std::accumulate(sizes.begin(), sizes.end(), std::int64_t{1}, std::multiplies{});
}

Shape contiguous_strides(const Shape& sizes) {
  Shape strides(sizes.size());
  std::int64_t stride = 1;
  for (std::size_t axis = sizes.size(); axis-- > 0;) {
    strides[axis] = stride;
    stride *= std::max<std::int64_t>(sizes[axis], 1);
  }
  return strides;
}

Shape unravel(std::int64_t position, const Shape& sizes) {
  Shape index(sizes.size());
  for (std::size_t axis = sizes.size(); axis-- > 0;) {
    index[axis] = position % sizes[axis];
    position /= sizes[axis];
  }
  return index;
}

bool is_spread(const Storage& storage) {
  const Elements& data = storage.data;
  return storage.spread && storage.spread->elements(data.dtype(), data.size()) == data;
}

std::int64_t storage_extent(const Tensor& tensor) {
  if (element_count(tensor.sizes) == 0) return 0;
  std::int64_t last = tensor.offset;
  for (std::size_t axis = 0; axis < tensor.sizes.size(); ++axis) {
    last += (tensor.sizes[axis] - 1) * tensor.strides[axis];
  }
  return last + 1;
}

DenseTensor gather(const Tensor& tensor, const Elements& storage) {
  DenseTensor dense{tensor.sizes, Elements(tensor.dtype, element_count(tensor.sizes))};
  for (std::int64_t position = 0; position < dense.data.size(); ++position) {
    const Scalar stored = load(tensor.dtype, &storage.bytes()[byte_offset(tensor, position)]);
    dense.data.set(position, apply_bits(tensor, stored));
  }
  return dense;
}

void scatter(const Tensor& tensor, const DenseTensor& values, Elements& storage) {
  for (std::int64_t position = 0; position < values.data.size(); ++position) {
    store(tensor.dtype, &storage.bytes()[byte_offset(tensor, position)],
          apply_bits(tensor, values.data.get(position)));
  }
}

}  // namespace conformance
