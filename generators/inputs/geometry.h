#pragma once

#include <cstdint>

#include "program/evaluator.h"

namespace conformance {

/// Where each element of a view lies in its storage, in row-major order.
Shape element_offsets(const Shape& sizes, const Shape& strides, std::int64_t offset);

/// Whether a tensor of `sizes` can be expanded to `target`.
bool broadcasts_to(const Shape& sizes, const Shape& target);

bool overlaps_itself(const EagerValue& value);
bool is_same_view(const EagerValue& left, const EagerValue& right);
bool share_memory(const EagerValue& left, const EagerValue& right);

}  // namespace conformance
