#include "backends/compiler/lowerings/shapes.h"

#include <algorithm>

#include <fmt/ranges.h>

#include "backends/compiler/ir/arithmetic.h"

namespace conformance::compiler::frontend {
namespace {

Lens reshaping(const Sizes& sizes) {
  return {[sizes](Value parent) { return reshape(parent, sizes); },
          [](Value parent, Value part) { return reshape(part, parent.sizes()); }};
}

Lens permuting(const Axes& axes) {
  return {[axes](Value parent) { return permute(parent, axes); },
          [axes](Value, Value part) { return permute(part, inverse(axes)); }};
}

Lens slicing(const Window& window, const Size& length) {
  return {[=](Value parent) { return slice(parent, window, length); },
          [=](Value parent, Value part) { return embed(parent, part, window); }};
}

Lens compose(const Lens& outer, const Lens& inner) {
  return {[=](Value parent) { return inner.get(outer.get(parent)); },
          [=](Value parent, Value part) {
            return outer.put(parent, inner.put(outer.get(parent), part));
          }};
}

}  // namespace

int wrap_axis(std::int64_t axis, int rank) {
  rank = std::max(rank, 1);
  require(-rank <= axis && axis < rank, "dimension {} is out of range [{}, {}]", axis, -rank,
          rank - 1);
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

Axes wrap_axes(const Shape& axes, int rank) {
  Axes wrapped;
  for (const std::int64_t given : axes) {
    const int axis = wrap_axis(given, rank);
    require(std::ranges::count(wrapped, axis) == 0, "dimension {} appears twice", axis);
    wrapped.push_back(axis);
  }
  return rank == 0 ? Axes() : wrapped;
}

Sizes to_sizes(const Sizes& sizes) {
  require(std::ranges::none_of(sizes, is_negative), "{} has a negative number", sizes);
  return sizes;
}

Sizes infer_sizes(Guards& guards, const Size& count, Sizes given) {
  const auto unknown = std::ranges::find(given, Size(-1));
  const bool infers = unknown != given.end();
  if (infers) *unknown = 1;
  Sizes sizes = to_sizes(given);
  if (infers) {
    require(product(sizes) != 0, "a size of -1 is ambiguous beside one of 0");
    sizes[unknown - given.begin()] = guards.divide(count, product(sizes));
  }
  require(guards.unify(product(sizes), count), "sizes {} do not hold {} elements", sizes, count);
  return sizes;
}

Sizes without_axes(const Sizes& sizes, const Axes& axes) {
  Sizes rest;
  for (int axis = 0; axis < std::ssize(sizes); ++axis) {
    if (std::ranges::count(axes, axis) == 0) rest.push_back(sizes[axis]);
  }
  return rest;
}

Sizes broadcast_sizes(Guards& guards, const Sizes& left, const Sizes& right) {
  if (left.size() < right.size()) return broadcast_sizes(guards, right, left);
  Sizes sizes = left;
  auto size = sizes.end() - std::ssize(right);
  for (const Size& other : right) {
    if (*size == 1) *size = other;
    require(other == 1 || guards.unify(*size, other), "sizes {} and {} do not broadcast", left,
            right);
    ++size;
  }
  return sizes;
}

Value broadcast_to(Guards& guards, Value value, const Sizes& sizes) {
  require(broadcast_sizes(guards, value.sizes(), sizes) == sizes, "sizes {} do not expand to {}",
          value.sizes(), sizes);
  return broadcast(value, sizes);
}

Value at_least_1d(Value value) { return value.rank() == 0 ? reshape(value, {1}) : value; }

Tensor make_like(Tensor model, Value values, MemoryFormat format) {
  return model.scope().make(values, format == MemoryFormat::Preserve
                                        ? preserved_strides(model.guards(), model.layout())
                                        : format_strides(model.sizes(), format));
}

Tensor reshaped(Tensor tensor, const Sizes& sizes) {
  const std::optional<Sizes> strides = view_strides(tensor.guards(), tensor.layout(), sizes);
  if (!strides) return tensor.scope().make(reshape(tensor.value(), sizes));
  Layout layout = tensor.layout();
  layout.sizes = sizes;
  layout.strides = *strides;
  return tensor.view(layout, reshaping(sizes));
}

Tensor permuted(Tensor tensor, const Axes& axes) {
  Layout layout = tensor.layout();
  for (int axis = 0; axis < layout.rank(); ++axis) {
    layout.sizes[axis] = tensor.sizes()[axes[axis]];
    layout.strides[axis] = tensor.strides()[axes[axis]];
  }
  return tensor.view(layout, permuting(axes));
}

Tensor transposed(Tensor tensor, int first, int second) {
  Axes axes = all_axes(tensor.rank());
  if (first != second) std::swap(axes[first], axes[second]);
  return permuted(tensor, axes);
}

Tensor unsqueezed(Tensor tensor, int axis) {
  Layout layout = tensor.layout();
  const Size stride = axis == layout.rank() ? 1 : layout.sizes[axis] * layout.strides[axis];
  layout.sizes.insert(layout.sizes.begin() + axis, 1);
  layout.strides.insert(layout.strides.begin() + axis, stride);
  return tensor.view(layout, reshaping(layout.sizes));
}

Tensor squeezed(Tensor tensor, const Axes& axes) {
  Layout layout = tensor.layout();
  layout.sizes = without_axes(layout.sizes, axes);
  layout.strides = without_axes(layout.strides, axes);
  return tensor.view(layout, reshaping(layout.sizes));
}

Tensor sliced(Tensor tensor, const Window& window, const Size& length) {
  Layout layout = tensor.layout();
  layout.offset = layout.offset + (window.start * layout.strides[window.axis]);
  layout.sizes[window.axis] = length;
  layout.strides[window.axis] = layout.strides[window.axis] * window.step;
  return tensor.view(layout, slicing(window, length));
}

Tensor conjugated(Tensor tensor) {
  if (!is_complex(tensor.dtype())) return tensor;
  Layout layout = tensor.layout();
  layout.conj = !layout.conj;
  return tensor.view(layout, {conj, [](Value, Value part) { return conj(part); }});
}

Tensor diagonal_of(Tensor tensor, std::int64_t offset, int first, int second) {
  require(first != second, "the two dimensions of a diagonal cannot be the same");
  Guards& guards = tensor.guards();
  const std::int64_t rows = guards.fix(tensor.sizes()[first]);
  const std::int64_t columns = guards.fix(tensor.sizes()[second]);
  const std::int64_t row = std::max<std::int64_t>(-offset, 0);
  const std::int64_t column = std::max<std::int64_t>(offset, 0);
  const std::int64_t length = std::max<std::int64_t>(std::min(rows - row, columns - column), 0);

  Layout layout = tensor.layout();
  const Sizes& strides = tensor.strides();
  if (length > 0)
    layout.offset = layout.offset + (strides[first] * row) + (strides[second] * column);
  layout.sizes = without_axes(layout.sizes, {first, second});
  layout.strides = without_axes(strides, {first, second});
  Sizes flattened = layout.sizes;
  flattened.emplace_back(rows * columns);
  layout.sizes.emplace_back(length);
  layout.strides.push_back(strides[first] + strides[second]);

  Axes matrix_last = all_axes(tensor.rank());
  std::erase_if(matrix_last, [&](int axis) { return axis == first || axis == second; });
  matrix_last.insert(matrix_last.end(), {first, second});
  const Window window{layout.rank() - 1, length > 0 ? (row * columns) + column : 0, columns + 1};
  return tensor.view(layout, compose(compose(permuting(matrix_last), reshaping(flattened)),
                                     slicing(window, length)));
}

std::pair<Window, Size> slice_window(const Call& call, Tensor tensor) {
  require(tensor.rank() > 0, "a 0-dim tensor cannot be sliced");
  Guards& guards = call.guards();
  const int axis = wrap_axis(call.integer("dim", 0), tensor.rank());
  const Size& size = tensor.sizes()[axis];
  const auto bound = [&](std::string_view name, const Size& otherwise) {
    if (!call.has(name)) return otherwise;
    // No tensor is this long, and the margin keeps sums from overflowing.
    constexpr std::int64_t far = std::int64_t{1} << 60;
    Size index = call.size(name);
    if (index.is_constant()) index = std::clamp(index.constant(), -far, far);
    return is_negative(index) ? guards.max(size + index, 0) : guards.min(size, index);
  };
  const std::int64_t step = call.integer("step", 1);
  require(step > 0, "a slice's step must be positive");
  const Size start = bound("start", 0);
  const Size span = guards.max(bound("end", size) - start, 0);
  if (span == 0 || step == 1) return {{axis, start, step}, span};
  return {{axis, start, step}, guards.divide(span - 1, step) + 1};
}

Window select_window(const Call& call, Tensor tensor) {
  require(tensor.rank() > 0, "a 0-dim tensor cannot be indexed");
  const int axis = wrap_axis(call.integer("dim"), tensor.rank());
  const Size& size = tensor.sizes()[axis];
  const std::int64_t index = call.integer("index");
  require(call.guards().less(index < 0 ? -(index + 1) : index, size),
          "index {} is out of range for size {}", index, size);
  return {axis, index < 0 ? size + index : index};
}

}  // namespace conformance::compiler::frontend
