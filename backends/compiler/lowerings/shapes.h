#pragma once

#include "backends/compiler/frontend/call.h"

/// Axes, broadcasting, and the views and copies that other lowerings are made of. Each throws
/// ProgramError where eager raises.
namespace conformance::compiler::frontend {

/// Counts a negative axis from the end. A 0-dim tensor has the axes 0 and -1.
int wrap_axis(std::int64_t axis, int rank);
/// As `wrap_axis`, for distinct axes, less the one of a 0-dim tensor.
Axes wrap_axes(const Shape& axes, int rank);

/// For a number from `Call::size`, which is at least 2 if it is symbolic.
inline bool is_negative(const Size& given) { return given.is_constant() && given.constant() < 0; }
/// Sizes that a program gives, which must not be negative.
Sizes to_sizes(const Sizes& sizes);
/// Sizes of `count` elements, of which one may be given as -1.
Sizes infer_sizes(Guards& guards, const Size& count, Sizes given);
Sizes without_axes(const Sizes& sizes, const Axes& axes);

Sizes broadcast_sizes(Guards& guards, const Sizes& left, const Sizes& right);
Value broadcast_to(Guards& guards, Value value, const Sizes& sizes);

/// Views a 0-dim value as having one axis.
Value at_least_1d(Value value);

/// New storage for `values`, laid out as `torch.empty_like(model, memory_format=format)`.
Tensor make_like(Tensor model, Value values, MemoryFormat format = MemoryFormat::Preserve);

/// A view if the strides allow one, and otherwise a copy.
Tensor reshaped(Tensor tensor, const Sizes& sizes);
Tensor permuted(Tensor tensor, const Axes& axes);
Tensor transposed(Tensor tensor, int first, int second);
Tensor unsqueezed(Tensor tensor, int axis);
/// Drops axes of size 1.
Tensor squeezed(Tensor tensor, const Axes& axes);
Tensor sliced(Tensor tensor, const Window& window, const Size& length);
Tensor conjugated(Tensor tensor);
Tensor diagonal_of(Tensor tensor, std::int64_t offset, int first, int second);

/// The window and length of Python's `start:end:step`, from the arguments with those names.
std::pair<Window, Size> slice_window(const Call& call, Tensor tensor);
/// The window of one position, from the arguments `dim` and `index`.
Window select_window(const Call& call, Tensor tensor);

}  // namespace conformance::compiler::frontend
