#include <algorithm>

#include <fmt/ranges.h>

#include "backends/compiler/ir/arithmetic.h"
#include "backends/compiler/lowerings/lowering.h"
#include "backends/compiler/lowerings/shapes.h"

namespace conformance::compiler::frontend {
namespace {

Tensor lower_conj(Call& call) { return conjugated(call.tensor("self")); }
Tensor lower_detach(Call& call) { return call.tensor("self").detached(); }

/// The layout of the real parts of a complex tensor.
Layout real_parts(Layout layout) {
  layout.dtype = real_dtype(layout.dtype);
  layout.offset = layout.offset * 2;
  for (Size& stride : layout.strides) stride = stride * 2;
  layout.conj = false;
  return layout;
}

Tensor lower_real(Call& call) {
  const Tensor self = call.tensor("self");
  if (!is_complex(self.dtype())) return self;
  return self.view(real_parts(self.layout()),
                   {real, [](Value z, Value part) { return make_complex(part, imag(z)); }});
}

Tensor lower_imag(Call& call) {
  const Tensor self = call.tensor("self");
  require(is_complex(self.dtype()), "it takes a complex tensor");
  Layout layout = real_parts(self.layout());
  layout.offset = layout.offset + 1;
  layout.neg = self.layout().neg != self.layout().conj;
  return self.view(layout, {imag, [](Value z, Value part) { return make_complex(real(z), part); }});
}

Value to_pairs(Value z) {
  Sizes sizes = z.sizes();
  sizes.emplace_back(1);
  return concat({reshape(real(z), sizes), reshape(imag(z), sizes)}, z.rank());
}

Value from_pairs(Value pairs) {
  const int last = pairs.rank() - 1;
  const auto part = [&](int index) {
    return reshape(slice(pairs, {last, index}, 1), without_axes(pairs.sizes(), {last}));
  };
  return make_complex(part(0), part(1));
}

Tensor lower_view_as_real(Call& call) {
  const Tensor self = call.tensor("self");
  require(is_complex(self.dtype()) && !self.layout().conj,
          "it takes a complex tensor with no conj bit");
  Layout layout = real_parts(self.layout());
  layout.sizes.emplace_back(2);
  layout.strides.emplace_back(1);
  return self.view(layout, {to_pairs, [](Value, Value part) { return from_pairs(part); }});
}

/// Divides the strides and the offset, for a view with elements `ratio` times as wide.
void coarsen(Guards& guards, Layout& layout, int axes, std::int64_t ratio) {
  const auto divide = [&](Size& size, bool matters) {
    const Size quotient = guards.divide(size, ratio);
    require(!matters || quotient * ratio == size, "its strides and offset must be multiples of {}",
            ratio);
    size = quotient;
  };
  for (int axis = 0; axis < axes; ++axis) divide(layout.strides[axis], layout.sizes[axis] != 1);
  divide(layout.offset, true);
}

Tensor lower_view_as_complex(Call& call) {
  const Tensor self = call.tensor("self");
  Layout layout = self.layout();
  require(is_floating(layout.dtype) && layout.dtype != DType::BFloat16, "it does not take {}",
          layout.dtype);
  require(layout.rank() > 0 && call.guards().unify(layout.sizes.back(), 2) &&
              call.guards().equal(layout.strides.back(), 1),
          "its last dimension must have size 2 and stride 1");
  layout.dtype = complex_dtype(layout.dtype);
  layout.sizes.pop_back();
  layout.strides.pop_back();
  coarsen(call.guards(), layout, layout.rank(), 2);
  return self.view(layout, {from_pairs, [](Value, Value part) { return to_pairs(part); }});
}

Tensor lower_reshape(Call& call) {
  const Tensor self = call.tensor("self");
  return reshaped(self, infer_sizes(call.guards(), product(self.sizes()), call.sizes("shape")));
}

Tensor view_as_dtype(Tensor self, DType dtype) {
  Guards& guards = self.guards();
  Layout layout = self.layout();
  require(!layout.has_conj_or_neg(), "a tensor with a conj or neg bit cannot change its dtype");
  const auto from = static_cast<std::int64_t>(size_of(layout.dtype));
  const auto to = static_cast<std::int64_t>(size_of(dtype));
  layout.dtype = dtype;
  if (from == to) return self.reinterpreted(layout);
  const int last = layout.rank() - 1;
  require(last >= 0 && guards.equal(layout.strides[last], 1),
          "its last dimension must have stride 1");
  if (from > to) {
    for (int axis = 0; axis < last; ++axis)
      layout.strides[axis] = layout.strides[axis] * (from / to);
    layout.offset = layout.offset * (from / to);
  } else {
    coarsen(guards, layout, last, to / from);
  }
  layout.sizes[last] = guards.divide(layout.sizes[last] * from, to);
  require(layout.sizes[last] * to == self.sizes()[last] * from,
          "its last size must be a multiple of {}", to / from);
  return self.reinterpreted(layout);
}

Tensor lower_view(Call& call) {
  const Tensor self = call.tensor("self");
  if (const auto* dtype = call.get_if<DType>("size")) return view_as_dtype(self, *dtype);
  const Sizes sizes = infer_sizes(call.guards(), product(self.sizes()), call.sizes("size"));
  require(view_strides(call.guards(), self.layout(), sizes).has_value(),
          "sizes {} are not compatible with the tensor's strides", sizes);
  return reshaped(self, sizes);
}

Tensor lower_flatten(Call& call) {
  const Tensor self = call.tensor("self");
  const int first = wrap_axis(call.integer("start_dim", 0), self.rank());
  const int last = wrap_axis(call.integer("end_dim", -1), self.rank());
  require(first <= last, "start_dim cannot come after end_dim");
  if (self.rank() == 0) return reshaped(self, {1});
  if (first == last) return self;
  Sizes sizes = self.sizes();
  sizes[first] = product({sizes.begin() + first, sizes.begin() + last + 1});
  sizes.erase(sizes.begin() + first + 1, sizes.begin() + last + 1);
  return reshaped(self, sizes);
}

Tensor lower_expand(Call& call) {
  const Tensor self = call.tensor("self");
  const Sizes given = call.sizes("size");
  const int added = static_cast<int>(given.size()) - self.rank();
  require(added >= 0, "it cannot remove dimensions");
  Layout layout = self.layout();
  layout.sizes.insert(layout.sizes.begin(), added, 1);
  layout.strides.insert(layout.strides.begin(), added, 0);
  bool repeats = false;
  for (int axis = layout.rank() - 1; axis >= 0; --axis) {
    if (axis < added && self.rank() > 0)
      layout.strides[axis] = layout.sizes[axis + 1] * layout.strides[axis + 1];
    if (given[axis] == -1 && axis >= added) continue;
    if (call.guards().unify(layout.sizes[axis], given[axis])) continue;
    require(layout.sizes[axis] == 1 && !is_negative(given[axis]), "sizes {} do not expand to {}",
            self.sizes(), given);
    layout.sizes[axis] = given[axis];
    layout.strides[axis] = 0;
    repeats = true;
  }
  Lens lens{[sizes = layout.sizes](Value parent) { return broadcast(parent, sizes); }};
  if (!repeats) lens.put = [](Value parent, Value part) { return reshape(part, parent.sizes()); };
  return self.view(layout, lens);
}

Tensor lower_permute(Call& call) {
  const Tensor self = call.tensor("self");
  const Shape axes = call.integers("dims");
  require(std::ssize(axes) == self.rank(), "it needs {} dimensions, not {}", self.rank(),
          axes.size());
  return permuted(self, wrap_axes(axes, self.rank()));
}

Tensor lower_transpose(Call& call) {
  const Tensor self = call.tensor("self");
  return transposed(self, wrap_axis(call.integer("dim0"), self.rank()),
                    wrap_axis(call.integer("dim1"), self.rank()));
}

Tensor lower_t(Call& call) {
  const Tensor self = call.tensor("self");
  require(self.rank() <= 2, "it takes at most 2 dimensions");
  return transposed(self, 0, self.rank() == 2 ? 1 : 0);
}

Tensor lower_adjoint(Call& call) {
  const Tensor self = call.tensor("self");
  require(self.rank() != 1, "it takes matrices");
  return conjugated(self.rank() == 0 ? self : transposed(self, self.rank() - 2, self.rank() - 1));
}

Tensor lower_unsqueeze(Call& call) {
  const Tensor self = call.tensor("self");
  return unsqueezed(self, wrap_axis(call.integer("dim"), self.rank() + 1));
}

Tensor lower_squeeze(Call& call) {
  const Tensor self = call.tensor("self");
  Axes axes =
      call.has("dim") ? wrap_axes(call.integers("dim"), self.rank()) : all_axes(self.rank());
  std::erase_if(axes, [&](int axis) { return self.sizes()[axis] != 1; });
  return squeezed(self, axes);
}

Tensor lower_select(Call& call) {
  const Tensor self = call.tensor("self");
  const Window window = select_window(call, self);
  return squeezed(sliced(self, window, 1), {window.axis});
}

Tensor lower_slice(Call& call) {
  const Tensor self = call.tensor("self");
  const auto [window, length] = slice_window(call, self);
  return sliced(self, window, length);
}

int axis_to_cut(const Call& call, Tensor self) {
  require(self.rank() > 0, "it does not take a 0-dim tensor");
  return wrap_axis(call.integer("dim", 0), self.rank());
}

Tensor lower_narrow(Call& call) {
  const Tensor self = call.tensor("self");
  const int axis = axis_to_cut(call, self);
  const Size& size = self.sizes()[axis];
  const Size given = call.size("start");
  const Size length = call.size("length");
  const Size start = is_negative(given) ? size + given : given;
  require(!is_negative(length) && !call.guards().less(start, 0) &&
              !call.guards().less(size - start, length),
          "{} elements from {} do not lie within {}", length, given, size);
  return sliced(self, {axis, start}, length);
}

Tensor lower_diagonal(Call& call) {
  const Tensor self = call.tensor("self");
  return diagonal_of(self, call.integer("offset", 0),
                     wrap_axis(call.integer("dim1", 0), self.rank()),
                     wrap_axis(call.integer("dim2", 1), self.rank()));
}

Tensor lower_as_strided(Call& call) {
  const Tensor self = call.tensor("self");
  Layout layout = self.layout();
  layout.sizes = to_sizes(call.sizes("size"));
  layout.strides = to_sizes(call.sizes("stride"));
  require(layout.sizes.size() == layout.strides.size(), "it needs one stride for each size");
  if (call.has("storage_offset")) layout.offset = to_sizes({call.size("storage_offset")})[0];
  const Size end = extent(layout) * static_cast<std::int64_t>(size_of(layout.dtype));
  require(!call.guards().less(call.scope().byte_size(*self->storage), end),
          "it reaches past the storage");
  return self.strided_view(layout);
}

Tensors pieces(Tensor self, int axis, const Shape& lengths) {
  Tensors parts;
  std::int64_t start = 0;
  for (const std::int64_t length : lengths) {
    require(length >= 0, "a length cannot be negative");
    parts.push_back(sliced(self, {axis, start}, length));
    parts.back()->split_at = self->storage->version;
    start += length;
  }
  require(self.guards().unify(self.sizes()[axis], start), "lengths {} do not add up to the size",
          lengths);
  return parts;
}

Tensors equal_pieces(Tensor self, int axis, std::int64_t length) {
  const std::int64_t size = self.guards().fix(self.sizes()[axis]);
  require(length > 0 || (length == 0 && size == 0), "a piece's length must be positive");
  Shape lengths(size == 0 ? 0 : (size - 1) / length, length);
  lengths.push_back(size - (std::ssize(lengths) * length));
  return pieces(self, axis, lengths);
}

Tensors lower_split(Call& call) {
  const Tensor self = call.tensor("self");
  const int axis = axis_to_cut(call, self);
  if (call.get_if<Argument::List>("split_size") != nullptr)
    return pieces(self, axis, call.integers("split_size"));
  return equal_pieces(self, axis, call.integer("split_size"));
}

Tensors lower_chunk(Call& call) {
  const Tensor self = call.tensor("self");
  const int axis = axis_to_cut(call, self);
  const std::int64_t count = call.integer("chunks");
  require(count > 0, "it needs at least one chunk");
  const std::int64_t size = call.guards().fix(self.sizes()[axis]);
  return size == 0 ? pieces(self, axis, Shape(count))
                   : equal_pieces(self, axis, ((size - 1) / count) + 1);
}

Tensors lower_unbind(Call& call) {
  const Tensor self = call.tensor("self");
  const int axis = axis_to_cut(call, self);
  Tensors parts = pieces(self, axis, Shape(call.guards().fix(self.sizes()[axis]), 1));
  for (Tensor& part : parts) part = squeezed(part, {axis});
  return parts;
}

constexpr Lowering table[] = {
    {"conj", "self", lower_conj},
    {"detach", "self", lower_detach},
    {"real", "self", lower_real},
    {"imag", "self", lower_imag},
    {"view_as_real", "self", lower_view_as_real},
    {"view_as_complex", "self", lower_view_as_complex},
    {"reshape", "self shape", lower_reshape},
    {"view", "self size", lower_view},
    {"flatten", "self start_dim end_dim", lower_flatten},
    {"expand", "self size", lower_expand},
    {"permute", "self dims", lower_permute},
    {"transpose", "self dim0 dim1", lower_transpose},
    {"t", "self", lower_t},
    {"mH", "self", lower_adjoint},
    {"unsqueeze", "self dim", lower_unsqueeze},
    {"squeeze", "self dim", lower_squeeze},
    {"select", "self dim index", lower_select},
    {"slice", "self dim start end step", lower_slice},
    {"narrow", "self dim start length", lower_narrow},
    {"diagonal", "self offset dim1 dim2", lower_diagonal},
    {"as_strided", "self size stride storage_offset", lower_as_strided},
    {"split", "self split_size dim", lower_split},
    {"chunk", "self chunks dim", lower_chunk},
    {"unbind", "self dim", lower_unbind},
};

}  // namespace

std::span<const Lowering> view_lowerings() { return table; }

}  // namespace conformance::compiler::frontend
