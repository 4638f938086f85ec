#pragma once

#include <algorithm>
#include <array>
#include <cstddef>

#include "program/enum_names.h"

namespace conformance {

enum class DType {
  Bool,
  UInt8,
  Int8,
  Int16,
  Int32,
  Int64,
  Float16,
  BFloat16,
  Float32,
  Float64,
  Complex32,
  Complex64,
  Complex128,
};

constexpr auto enum_names(DType /*tag*/) {
  return std::array{"bool",      "uint8",     "int8",      "int16",   "int32",
                    "int64",     "float16",   "bfloat16",  "float32", "float64",
                    "complex32", "complex64", "complex128"};
}

inline constexpr auto all_dtypes = enumerators<DType>();

/// PyTorch's promotion categories, in rising order. They are also the kinds of Python literal.
enum class Category { Bool, Integer, Floating, Complex };

constexpr auto enum_names(Category /*tag*/) {
  return std::array{"bool", "int", "float", "complex"};
}

constexpr Category category_of(DType dtype) {
  if (dtype == DType::Bool) return Category::Bool;
  if (dtype <= DType::Int64) return Category::Integer;
  if (dtype <= DType::Float64) return Category::Floating;
  return Category::Complex;
}

constexpr bool is_integer(DType dtype) { return category_of(dtype) == Category::Integer; }
constexpr bool is_floating(DType dtype) { return category_of(dtype) == Category::Floating; }
constexpr bool is_complex(DType dtype) { return category_of(dtype) == Category::Complex; }

/// Floating or complex: arithmetic rounds, and a tensor can require a gradient.
constexpr bool is_inexact(DType dtype) { return category_of(dtype) >= Category::Floating; }

/// The dtype of a complex dtype's parts; any other dtype unchanged.
constexpr DType real_dtype(DType dtype) {
  switch (dtype) {
    case DType::Complex32: return DType::Float16;
    case DType::Complex64: return DType::Float32;
    case DType::Complex128: return DType::Float64;
    default: return dtype;
  }
}

/// The narrowest complex dtype that PyTorch promotes `dtype` to.
constexpr DType complex_dtype(DType dtype) {
  switch (real_dtype(dtype)) {
    case DType::Float16: return DType::Complex32;
    case DType::Float64: return DType::Complex128;
    default: return DType::Complex64;
  }
}

/// The dtype in which a Python number of this kind is exact.
constexpr DType widest_dtype(Category kind) {
  constexpr std::array widest{DType::Bool, DType::Int64, DType::Float64, DType::Complex128};
  return widest.at(static_cast<std::size_t>(kind));
}

/// `torch.promote_types`.
constexpr DType promote_types(DType left, DType right) {
  if (left > right) std::swap(left, right);
  if (left == DType::UInt8 && right == DType::Int8) return DType::Int16;
  if (left == DType::Float16 && right == DType::BFloat16) return DType::Float32;
  if (!is_complex(right) || !is_inexact(left)) return right;
  return complex_dtype(promote_types(real_dtype(left), real_dtype(right)));
}

/// Bytes per element.
constexpr std::size_t size_of(DType dtype) {
  switch (dtype) {
    case DType::Bool:
    case DType::UInt8:
    case DType::Int8: return 1;
    case DType::Int16:
    case DType::Float16:
    case DType::BFloat16: return 2;
    case DType::Int32:
    case DType::Float32:
    case DType::Complex32: return 4;
    case DType::Int64:
    case DType::Float64:
    case DType::Complex64: return 8;
    case DType::Complex128: return 16;
  }
  return 0;
}

}  // namespace conformance
