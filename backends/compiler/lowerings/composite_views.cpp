#include <algorithm>
#include <utility>

#include <fmt/ranges.h>

#include "backends/compiler/ir/arithmetic.h"
#include "backends/compiler/lowerings/lowering.h"
#include "backends/compiler/lowerings/shapes.h"

namespace conformance::compiler::frontend {
namespace {

Tensor lower_positive(Call& call) {
  require(call.tensor("self").dtype() != DType::Bool, "it is not defined for bool");
  return call.tensor("self");
}

Tensor lower_alias(Call& call) {
  return permuted(call.tensor("self"), all_axes(call.tensor("self").rank()));
}

Tensor lower_movedim(Call& call) {
  const Tensor self = call.tensor("self");
  require(call.integers("source").size() == call.integers("destination").size(),
          "it needs a destination for each source");
  const Axes sources = wrap_axes(call.integers("source"), self.rank());
  const Axes destinations = wrap_axes(call.integers("destination"), self.rank());
  Axes rest = all_axes(self.rank());
  std::erase_if(rest, [&](int axis) { return std::ranges::count(sources, axis) > 0; });
  Axes order(self.rank(), -1);
  for (std::size_t index = 0; index < sources.size(); ++index)
    order[destinations[index]] = sources[index];
  for (auto next = rest.begin(); int& axis : order) {
    if (axis < 0) axis = *next++;
  }
  return permuted(self, order);
}

Tensor lower_matrix_transpose(Call& call) {
  const Tensor self = call.tensor("self");
  require(self.rank() != 1, "it takes matrices");
  return self.rank() == 0 ? self : transposed(self, self.rank() - 2, self.rank() - 1);
}

Tensor lower_reversed_axes(Call& call) {
  Axes order = all_axes(call.tensor("self").rank());
  std::ranges::reverse(order);
  return permuted(call.tensor("self"), order);
}

Tensor lower_hermitian(Call& call) {
  require(call.tensor("self").rank() <= 2, "it takes a matrix");
  return call("mH", call.tensor("self"));
}

Tensor lower_last_diagonal(Call& call) {
  return call("diagonal", call.tensor("A"), call.given("offset"), call.given("dim1", -2),
              call.given("dim2", -1));
}

Tensor lower_unflatten(Call& call) {
  const Tensor self = call.tensor("self");
  Sizes parts = call.sizes("sizes");
  require(self.rank() > 0 && !parts.empty(), "it needs an axis and sizes for it");
  const int axis = wrap_axis(call.integer("dim"), self.rank());
  parts = infer_sizes(call.guards(), self.sizes()[axis], parts);
  Sizes sizes = without_axes(self.sizes(), {axis});
  sizes.insert(sizes.begin() + axis, parts.begin(), parts.end());
  return call("view", self, sizes);
}

Tensor lower_ravel(Call& call) {
  return call("view", call("contiguous", call.tensor("self")), Shape{-1});
}

Tensor lower_expand_as(Call& call) {
  return call("expand", call.tensor("self"), call.tensor("other").sizes());
}
Tensor lower_view_as(Call& call) {
  return call("view", call.tensor("self"), call.tensor("other").sizes());
}
Tensor lower_reshape_as(Call& call) {
  return call("reshape", call.tensor("self"), call.tensor("other").sizes());
}
Tensor lower_type_as(Call& call) {
  return call("to", call.tensor("self"), call.tensor("other").dtype());
}

template <int Rank>
Tensors lower_at_least(Call& call) {
  Tensors tensors = call.is_tensor("self") ? Tensors{call.tensor("self")} : call.tensors("self");
  for (Tensor& tensor : tensors) {
    if (tensor.rank() == 0) tensor = call("reshape", tensor, Shape(Rank, 1));
    if (tensor.rank() == 1 && Rank > 1) tensor = unsqueezed(tensor, 0);
    if (tensor.rank() == 2 && Rank > 2) tensor = unsqueezed(tensor, 2);
  }
  return tensors;
}

Tensors lower_broadcast_tensors(Call& call) {
  Tensors tensors = call.tensors("tensors");
  Sizes sizes;
  for (const Tensor tensor : tensors) sizes = broadcast_sizes(call.guards(), sizes, tensor.sizes());
  for (Tensor& tensor : tensors) {
    if (tensor.sizes() != sizes) tensor = call("expand", tensor, sizes);
  }
  return tensors;
}

Tensors lower_meshgrid(Call& call) {
  Tensors tensors = call.tensors("tensors");
  const auto indexing = call.get<std::string>("indexing", "ij");
  require(!tensors.empty() && (indexing == "ij" || indexing == "xy"),
          "it needs tensors, and ij or xy");
  const bool swaps = indexing == "xy" && tensors.size() > 1;
  if (swaps) std::swap(tensors[0], tensors[1]);
  Sizes sizes;
  for (const Tensor tensor : tensors) {
    require(tensor.rank() <= 1 && tensor.dtype() == tensors[0].dtype(),
            "it takes vectors of one dtype");
    sizes.push_back(product(tensor.sizes()));
  }
  for (std::size_t axis = 0; axis < tensors.size(); ++axis) {
    Sizes upright(sizes.size(), 1);
    upright[axis] = sizes[axis];
    tensors[axis] = call("expand", call("view", tensors[axis], upright), sizes);
  }
  if (swaps) std::swap(tensors[0], tensors[1]);
  return tensors;
}

Tensors cut(const Call& call, std::int64_t given_axis, bool must_divide) {
  const Tensor self = call.tensor("self");
  require(self.rank() > 0, "it does not take a 0-dim tensor");
  const int axis = wrap_axis(given_axis, self.rank());
  Shape ends = call.integers("sections");
  if (call.get_if<Argument::List>("sections") == nullptr) {
    const std::int64_t size = call.guards().fix(self.sizes()[axis]);
    const std::int64_t count = std::exchange(ends, {})[0];
    require(count > 0 && (!must_divide || size % count == 0), "it cannot cut {} into {}", size,
            count);
    for (std::int64_t index = 1; index < count; ++index) {
      ends.push_back((index * (size / count)) + std::min(index, size % count));
    }
  }
  Tensors parts;
  std::int64_t start = 0;
  for (const std::int64_t end : ends)
    parts.push_back(call("slice", self, axis, std::exchange(start, end), end));
  parts.push_back(call("slice", self, axis, start));
  return parts;
}

Tensors lower_tensor_split(Call& call) { return cut(call, call.integer("dim", 0), false); }

template <int Axis>
Tensors lower_even_split(Call& call) {
  const int rank = call.tensor("self").rank();
  require(rank >= (Axis == 0 ? 2 : Axis == 1 ? 1 : 3), "its operand has too few dimensions");
  return cut(call, rank == 1 ? 0 : Axis, true);
}

/// Windows of a few whole steps are slices of the steps, side by side. Others are gathered.
Value windows_of(Value value, const Size& count, std::int64_t width, std::int64_t step) {
  constexpr std::int64_t most_steps = 16;
  const int last = value.rank() - 1;
  const auto ending = [&](const Sizes& end) {
    Sizes sizes = without_axes(value.sizes(), {last});
    sizes.insert(sizes.end(), end.begin(), end.end());
    return sizes;
  };
  if (width == 0 || width % step != 0 || width / step > most_steps) {
    const Sizes sizes = ending({count, width});
    const Value places =
        (value.builder().iota(sizes, last) * step) + value.builder().iota(sizes, last + 1);
    return reshape(gather(value, reshape(places, ending({count * width})), last), sizes);
  }
  const Size rows = count + ((width / step) - 1);
  const Value steps = reshape(slice(value, {last}, rows * step), ending({rows, step}));
  Values parts;
  for (std::int64_t row = 0; row < width / step; ++row)
    parts.push_back(slice(steps, {last, row}, count));
  return concat(parts, last + 1);
}

Tensor lower_unfold(Call& call) {
  const Tensor self = call.tensor("self");
  lower_only_if(self.rank() > 0, "its operand is 0-dim");
  const int axis = wrap_axis(call.integer("dimension"), self.rank());
  const std::int64_t width = call.integer("size");
  const std::int64_t step = call.integer("step");
  require(width >= 0 && step > 0 && !call.guards().less(self.sizes()[axis], width),
          "its windows do not fit");
  Layout layout = self.layout();
  const Size count = call.guards().divide(layout.sizes[axis] - width, step) + 1;
  layout.sizes[axis] = count;
  layout.sizes.emplace_back(width);
  layout.strides.push_back(layout.strides[axis]);
  layout.strides[axis] = layout.strides[axis] * step;
  const int last = self.rank() - 1;
  return self.view(layout, {[=](Value parent) {
                     return transpose(windows_of(transpose(parent, axis, last), count, width, step),
                                      axis, last);
                   }});
}

/// The view whose name this operator's ends in `_copy`, in new and contiguous memory.
Tensors lower_view_copy(Call& call) {
  const std::string_view name = call.name();
  Tensors views = call.passed_to(name.substr(0, name.rfind("_copy")));
  for (Tensor& view : views)
    view = call("clone", view, named("memory_format", MemoryFormat::Contiguous));
  return views;
}

/// Unlike `view`, it takes any strides.
Tensor lower_reshaped_copy(Call& call) {
  const Tensor view = call("reshape", call.tensor("self"), call.sizes("size"));
  return call("clone", view, named("memory_format", MemoryFormat::Contiguous));
}

constexpr Lowering table[] = {
    {"positive", "self", lower_positive},
    {"alias", "self", lower_alias},
    {"movedim", "self source destination", lower_movedim},
    {"mT", "self", lower_matrix_transpose},
    {"numpy_T", "self", lower_reversed_axes},
    {"matrix_H", "self", lower_hermitian, composite},
    {"linalg.diagonal", "A * offset dim1 dim2", lower_last_diagonal, composite},
    {"unflatten", "self dim sizes", lower_unflatten, composite},
    {"ravel", "self", lower_ravel, composite},
    {"expand_as", "self other", lower_expand_as, composite},
    {"view_as", "self other", lower_view_as, composite},
    {"reshape_as", "self other", lower_reshape_as, composite},
    {"type_as", "self other", lower_type_as, composite},
    {"atleast_1d", "self", lower_at_least<1>, composite},
    {"atleast_2d", "self", lower_at_least<2>, composite},
    {"atleast_3d", "self", lower_at_least<3>, composite},
    {"broadcast_tensors", "tensors", lower_broadcast_tensors, composite},
    {"meshgrid", "tensors * indexing", lower_meshgrid, composite},
    {"tensor_split", "self sections dim", lower_tensor_split, composite},
    {"vsplit", "self sections", lower_even_split<0>, composite},
    {"hsplit", "self sections", lower_even_split<1>, composite},
    {"dsplit", "self sections", lower_even_split<2>, composite},
    {"unfold", "self dimension size step", lower_unfold},
    {"alias_copy", "self", lower_view_copy, composite},
    {"as_strided_copy", "self size stride storage_offset", lower_view_copy, composite},
    {"diagonal_copy", "self offset dim1 dim2", lower_view_copy, composite},
    {"expand_copy", "self size", lower_view_copy, composite},
    {"narrow_copy", "self dim start length", lower_view_copy, composite},
    {"permute_copy", "self dims", lower_view_copy, composite},
    {"split_with_sizes_copy", "self split_size dim", lower_view_copy, composite},
    {"squeeze_copy", "self dim", lower_view_copy, composite},
    {"t_copy", "self", lower_view_copy, composite},
    {"transpose_copy", "self dim0 dim1", lower_view_copy, composite},
    {"unbind_copy", "self dim", lower_view_copy, composite},
    {"unfold_copy", "self dimension size step", lower_view_copy, composite},
    {"unsqueeze_copy", "self dim", lower_view_copy, composite},
    {"view_copy", "self size", lower_reshaped_copy, composite},
};

}  // namespace

std::span<const Lowering> composite_view_lowerings() { return table; }

}  // namespace conformance::compiler::frontend
