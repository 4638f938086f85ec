#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "program/dtype.h"
#include "program/elements.h"
#include "program/spread.h"

namespace conformance {

/// Sizes, strides or an index: one number per axis.
using Shape = std::vector<std::int64_t>;

std::int64_t element_count(const Shape& sizes);
Shape contiguous_strides(const Shape& sizes);

/// The index of the element at `position` in row-major order.
Shape unravel(std::int64_t position, const Shape& sizes);

/// Memory that tensors view. Two tensors overlap only if they name the same storage.
struct Storage {
  std::string name;
  Elements data;
  /// What made the data, if it is not to be stored element by element.
  std::optional<Spread> spread;

  friend bool operator==(const Storage&, const Storage&) = default;
};

/// Whether its spread still gives its data.
bool is_spread(const Storage& storage);

/// A view of a storage. Strides and offset count elements of the view's dtype, which may differ
/// from the storage's. With `requires_grad` the tensor is an autograd leaf.
struct Tensor {
  std::string name;
  std::string storage;
  DType dtype = DType::Float32;
  Shape sizes;
  Shape strides;
  std::int64_t offset = 0;
  bool conj = false;
  bool neg = false;
  bool requires_grad = false;

  friend bool operator==(const Tensor&, const Tensor&) = default;
};

/// A tensor's values without its layout: row-major, with the conj and neg bits applied.
struct DenseTensor {
  Shape sizes;
  Elements data;

  DType dtype() const { return data.dtype(); }
  friend bool operator==(const DenseTensor&, const DenseTensor&) = default;
};

/// One past the last storage element that the view touches; 0 for an empty view.
std::int64_t storage_extent(const Tensor& tensor);

/// The values that `tensor` shows of `storage`.
DenseTensor gather(const Tensor& tensor, const Elements& storage);

/// The inverse of `gather`: makes `tensor` show `values`, converted to its dtype.
void scatter(const Tensor& tensor, const DenseTensor& values, Elements& storage);

}  // namespace conformance
