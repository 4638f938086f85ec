#include <algorithm>

#include <fmt/ranges.h>

#include "backends/compiler/ir/arithmetic.h"
#include "backends/compiler/lowerings/lowering.h"
#include "backends/compiler/lowerings/promotion.h"
#include "backends/compiler/lowerings/shapes.h"

namespace conformance::compiler::frontend {
namespace {

Tensor concatenated(const Tensors& tensors, std::int64_t given_axis) {
  require(!tensors.empty() && std::ranges::count(tensors, Tensor()) == 0, "it needs tensors");
  Guards& guards = tensors[0].guards();
  const DType dtype = result_type(tensors);
  const MemoryFormat first_format = suggested_format(guards, tensors[0].layout());
  MemoryFormat format = first_format;
  Values parts;
  for (const Tensor tensor : tensors) {
    require(tensor.rank() > 0, "a 0-dim tensor cannot be concatenated");
    if (suggested_format(guards, tensor.layout()) != first_format)
      format = MemoryFormat::Contiguous;
    // An empty vector goes with tensors of any sizes.
    if (tensor.sizes() != Sizes{0}) parts.push_back(convert(tensor.value(), dtype));
  }
  if (parts.empty()) return tensors[0].scope().make(convert(tensors[0].value(), dtype));
  const int axis = wrap_axis(given_axis, parts[0].rank());
  for (const Value part : parts) {
    require(part.rank() == parts[0].rank() && guards.unify(without_axes(part.sizes(), {axis}),
                                                           without_axes(parts[0].sizes(), {axis})),
            "sizes {} and {} differ outside dimension {}", parts[0].sizes(), part.sizes(), axis);
  }
  const Value joined = concat(parts, axis);
  return tensors[0].scope().make(joined, format_strides(joined.sizes(), format));
}

Tensor lower_cat(Call& call) {
  return concatenated(call.tensors("tensors"), call.integer("dim", 0));
}

Tensor lower_stack(Call& call) {
  Tensors tensors = call.tensors("tensors");
  require(!tensors.empty() && std::ranges::count(tensors, Tensor()) == 0, "it needs tensors");
  Sizes sizes = tensors[0].sizes();
  const int axis = wrap_axis(call.integer("dim", 0), tensors[0].rank() + 1);
  const bool is_last = axis == std::ssize(sizes);
  for (Tensor& tensor : tensors) {
    require(call.guards().unify(tensor.sizes(), sizes), "sizes {} and {} differ", sizes,
            tensor.sizes());
    if (is_last) tensor = unsqueezed(tensor, axis);
  }
  sizes.insert(sizes.begin() + axis, std::ssize(tensors));
  return reshaped(concatenated(tensors, axis), sizes);
}

Tensor lower_flip(Call& call) {
  const Tensor self = call.tensor("self");
  Value value = self.value();
  for (const int axis : wrap_axes(call.integers("dims"), self.rank())) value = flip(value, axis);
  return make_like(self, value);
}

Tensor rolled(Tensor tensor, std::int64_t shift, std::int64_t given_axis) {
  if (tensor.layout().is_empty()) return make_like(tensor, tensor.value());
  require(tensor.rank() > 0, "a 0-dim tensor has no dimension to roll");
  const int axis = wrap_axis(given_axis, tensor.rank());
  const std::int64_t size = tensor.guards().fix(tensor.sizes()[axis]);
  const std::int64_t start = (size - (shift % size)) % size;
  return concatenated({sliced(tensor, {axis, start}, size - start), sliced(tensor, {axis}, start)},
                      axis);
}

Tensor lower_roll(Call& call) {
  Tensor result = call.tensor("self");
  const Shape shifts = call.integers("shifts");
  const Shape axes = call.has("dims") ? call.integers("dims") : Shape();
  if (axes.empty() && shifts.size() == 1) {
    return reshaped(rolled(reshaped(result, {product(result.sizes())}), shifts[0], 0),
                    result.sizes());
  }
  require(!shifts.empty() && shifts.size() == axes.size(), "it needs one shift for each dimension");
  for (std::size_t index = 0; index < axes.size(); ++index)
    result = rolled(result, shifts[index], axes[index]);
  return result;
}

Tensor lower_repeat(Call& call) {
  const Tensor self = call.tensor("self");
  const Sizes counts = to_sizes(call.sizes("repeats"));
  require(std::ssize(counts) >= self.rank(), "it needs a count for each dimension");
  Sizes given = self.sizes();
  given.insert(given.begin(), counts.size() - given.size(), 1);
  Sizes once;
  Sizes tiled;
  Sizes merged;
  for (std::size_t axis = 0; axis < counts.size(); ++axis) {
    once.insert(once.end(), {1, given[axis]});
    tiled.insert(tiled.end(), {counts[axis], given[axis]});
    merged.push_back(counts[axis] * given[axis]);
  }
  return call.scope().make(reshape(broadcast(reshape(self.value(), once), tiled), merged));
}

/// Negative amounts crop.
Value pad_with(Guards& guards, Value value, int axis, std::int64_t before, std::int64_t after,
               Value fill) {
  const std::int64_t cut_before = std::max<std::int64_t>(-before, 0);
  const Size kept = value.sizes()[axis] - cut_before - std::max<std::int64_t>(-after, 0);
  require(!guards.less(kept, 0), "it crops more than there is");
  Sizes sizes = value.sizes();
  sizes[axis] = sizes[axis] + before + after;
  return embed(broadcast(fill, sizes), slice(value, {axis, cut_before}, kept),
               {axis, before + cut_before});
}

Value pad_from_inside(Guards& guards, Value value, int axis, std::int64_t before,
                      std::int64_t after, std::string_view mode) {
  Sizes sizes = value.sizes();
  const Size size = sizes[axis];
  sizes[axis] = size + before + after;
  const std::int64_t reach = std::max(before, after) + (mode == "reflect" ? 1 : 0);
  require(size != 0 && guards.less(0, sizes[axis]) &&
              (mode == "replicate" || !guards.less(size, reach)),
          "padding ({}, {}) does not suit size {}", before, after, size);
  const auto margin = [&](std::int64_t width, bool is_before) {
    if (mode == "circular") return slice(value, {axis, is_before ? size - width : 0}, width);
    if (mode == "reflect")
      return flip(slice(value, {axis, is_before ? 1 : size - 1 - width}, width), axis);
    sizes[axis] = width;
    return broadcast(slice(value, {axis, is_before ? 0 : size - 1}, 1), sizes);
  };
  Values parts{value};
  if (before > 0) parts.insert(parts.begin(), margin(before, true));
  if (after > 0) parts.push_back(margin(after, false));
  return concat(parts, axis);
}

Tensor lower_pad(Call& call) {
  const Tensor self = call.tensor("self");
  Guards& guards = call.guards();
  const Shape amounts = call.integers("pad");
  const auto mode = call.get<std::string>("mode", "constant");
  const int axes = static_cast<int>(amounts.size() / 2);
  require(amounts.size() % 2 == 0 && axes <= self.rank(),
          "it needs two amounts for each padded dimension");
  const bool is_constant = mode == "constant";
  if (!is_constant) {
    const int rest = self.rank() - axes;
    const bool known = mode == "reflect" || mode == "replicate" || mode == "circular";
    const bool crops = std::ranges::any_of(amounts, [](std::int64_t amount) { return amount < 0; });
    if (!known || crops || call.has("value") || axes < 1 || axes > 3 || rest < 1 || rest > 2 ||
        self.layout().is_empty()) {
      throw NotLowered("its mode is not lowered for these amounts");
    }
    if (mode != "circular") call.saves = "self";
  }

  const bool only_crops =
      is_constant && std::ranges::all_of(amounts, [](std::int64_t amount) { return amount <= 0; });
  const Tensor fill =
      call.scope().make(Number{only_crops ? 0 : call.scalar("value", 0).to_double()});
  Value value = self.value();
  for (int index = 0; index < axes; ++index) {
    const int axis = self.rank() - 1 - index;
    const std::int64_t before = amounts[2 * index];
    const std::int64_t after = amounts[(2 * index) + 1];
    value = is_constant
                ? pad_with(guards, value, axis, before, after, convert(fill.value(), self.dtype()))
                : pad_from_inside(guards, value, axis, before, after, mode);
  }
  require_fill(value.type(), fill);
  Layout cropped = self.layout();
  cropped.sizes = value.sizes();
  if (only_crops) return call.scope().make(value, preserved_strides(guards, cropped));
  const MemoryFormat format =
      mode != "circular" ? suggested_format(guards, self.layout()) : MemoryFormat::Contiguous;
  return call.scope().make(value, format_strides(value.sizes(), format));
}

template <bool Upper>
Tensor lower_triangle(Call& call) {
  const Tensor self = call.tensor("self");
  require(self.rank() >= 2, "it takes matrices");
  const Value band = call.builder().iota(self.sizes(), self.rank() - 1) -
                     call.builder().iota(self.sizes(), self.rank() - 2);
  const std::int64_t diagonal = call.integer("diagonal", 0);
  return call.scope().make(select(Upper ? band >= diagonal : band <= diagonal, self.value(), 0));
}

/// A copy of `self` with its very strides, and with `part` in a window.
Tensor with_window(Tensor self, Value part, const Window& window) {
  const Value value = embed(self.value(), convert(part, self.dtype()), window);
  if (self.layout().has_conj_or_neg()) return make_like(self, value);
  if (!may_overlap_itself(self.guards(), self.layout()))
    return self.scope().make(value, self.strides());
  for (int axis = 0; axis < self.rank(); ++axis) {
    if (self.strides()[axis] == 0 && self.sizes()[axis] != 1) return make_like(self, value);
  }
  throw NotLowered("its operand overlaps itself");
}

Tensor lower_slice_scatter(Call& call) {
  const Tensor self = call.tensor("self");
  const Tensor source = call.tensor("src");
  const auto [window, length] = slice_window(call, self);
  Sizes sizes = self.sizes();
  sizes[window.axis] = length;
  require(call.guards().unify(source.sizes(), sizes), "its source must have sizes {}", sizes);
  return with_window(self, source.value(), window);
}

Tensor lower_select_scatter(Call& call) {
  const Tensor self = call.tensor("self");
  const Tensor source = call.tensor("src");
  const Window window = select_window(call, self);
  const Sizes sizes = without_axes(self.sizes(), {window.axis});
  require(call.guards().unify(source.sizes(), sizes), "its source must have sizes {}", sizes);
  return with_window(self, unsqueezed(source, window.axis).value(), window);
}

constexpr Lowering table[] = {
    {"cat", "tensors dim", lower_cat},
    {"stack", "tensors dim", lower_stack},
    {"flip", "self dims", lower_flip},
    {"roll", "self shifts dims", lower_roll},
    {"repeat", "self repeats", lower_repeat},
    {"pad", "self pad mode value", lower_pad},
    {"tril", "self diagonal", lower_triangle<false>},
    {"triu", "self diagonal", lower_triangle<true>},
    {"slice_scatter", "self src dim start end step", lower_slice_scatter},
    {"select_scatter", "self src dim index", lower_select_scatter},
};

}  // namespace

std::span<const Lowering> movement_lowerings() { return table; }

}  // namespace conformance::compiler::frontend
