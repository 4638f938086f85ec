#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "program/dtype.h"
#include "program/scalar.h"

namespace conformance {

/// A flat array of one dtype, held as the bytes that PyTorch would hold.
class Elements {
 public:
  Elements() = default;
  /// `count` zeros.
  Elements(DType dtype, std::int64_t count) : dtype_(dtype), bytes_(count * size_of(dtype)) {}
  Elements(DType dtype, std::span<const std::byte> bytes)
      : dtype_(dtype), bytes_(bytes.begin(), bytes.end()) {}
  Elements(DType dtype, const std::vector<Scalar>& values);

  DType dtype() const { return dtype_; }
  std::int64_t size() const { return bytes_.size() / size_of(dtype_); }
  std::span<const std::byte> bytes() const { return bytes_; }
  std::span<std::byte> bytes() { return bytes_; }

  /// The element's exact value.
  Scalar get(std::int64_t index) const;
  /// Stores `value`, rounded to a floating dtype or wrapped to an integer one.
  void set(std::int64_t index, const Scalar& value);

  friend bool operator==(const Elements&, const Elements&) = default;

 private:
  DType dtype_ = DType::Float32;
  std::vector<std::byte> bytes_;
};

/// The value of one element of `dtype` in memory.
Scalar load(DType dtype, const std::byte* address);

/// Writes one element of `dtype`, converting as `Elements::set` does.
void store(DType dtype, std::byte* address, const Scalar& value);

/// What `value` becomes when it is stored as `dtype`.
Scalar round_to(DType dtype, const Scalar& value);

}  // namespace conformance
