#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/format.h>

#include "backends/compiler/runtime/library.h"
#include "program/error.h"

namespace conformance::compiler::runtime {
namespace {

template <typename Key>
bool is_less(Key left, Key right) {
  if constexpr (std::is_floating_point_v<Key>) {
    if (std::isnan(right)) return !std::isnan(left);
  }
  return left < right;
}

template <typename Key>
void sort_rows(const Array& keys, Direction direction, const Array& result) {
  const std::int64_t length = keys.sizes.empty() ? 1 : keys.sizes.back();
  const std::int64_t count = keys.count();
  for (std::int64_t start = 0; start < count; start += length) {
    const Key* row = static_cast<const Key*>(keys.data) + start;
    const std::span order(static_cast<std::int64_t*>(result.data) + start, length);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, [&](std::int64_t left, std::int64_t right) {
      return direction == Direction::Forward ? is_less(row[left], row[right])
                                             : is_less(row[right], row[left]);
    });
  }
}

}  // namespace

void argsort(const Array& keys, Direction direction, const Array& result) {
  switch (keys.dtype) {
    case DType::Bool:
    case DType::UInt8: return sort_rows<std::uint8_t>(keys, direction, result);
    case DType::Int8: return sort_rows<std::int8_t>(keys, direction, result);
    case DType::Int16: return sort_rows<std::int16_t>(keys, direction, result);
    case DType::Int32: return sort_rows<std::int32_t>(keys, direction, result);
    case DType::Int64: return sort_rows<std::int64_t>(keys, direction, result);
    case DType::Float32: return sort_rows<float>(keys, direction, result);
    case DType::Float64: return sort_rows<double>(keys, direction, result);
    default: throw InternalError(fmt::format("argsort of {}", keys.dtype));
  }
}

}  // namespace conformance::compiler::runtime
