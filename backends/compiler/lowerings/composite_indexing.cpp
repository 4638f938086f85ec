#include <fmt/ranges.h>

#include "backends/compiler/lowerings/indexing.h"
#include "backends/compiler/lowerings/lowering.h"
#include "backends/compiler/lowerings/promotion.h"
#include "backends/compiler/lowerings/reduction.h"

namespace conformance::compiler::frontend {
namespace {

Tensor long_index(const Call& call, std::string_view name) {
  const Tensor index = call.tensor(name);
  require(index.dtype() == DType::Int64, "its index must be int64");
  lower_only_if(!call.tensor("self").layout().is_empty(), "its operand is empty");
  return index;
}

Tensor lower_index_fill(Call& call) {
  const Tensor self = call.tensor("self");
  const Tensor index = long_index(call, "index");
  const Tensor value = call.operand("value");
  lower_only_if(index.rank() <= 1 && !index.layout().is_empty() && value.rank() == 0 &&
                    (is_complex(self.dtype()) || !is_complex(value.dtype())),
                "its index or its value is unusual");
  const int axis = wrap_axis(call.integer("dim"), self.rank());
  const Value base = at_least_1d(self.value());
  const Size& size = base.sizes()[axis];
  const Value indices = checked_indices(call, at_least_1d(index.value()), size, true);
  const Value marks = scatter(call.builder().constant({DType::Bool, {size}}, false), indices,
                              call.builder().constant({DType::Bool, indices.sizes()}, true), 0);
  Sizes upright(base.rank(), 1);
  upright[axis] = size;
  require_fit(value, self.dtype());
  const Value fill = broadcast(convert(value.value(), self.dtype()), base.sizes());
  return make_like(
      self, reshape(select(spread(reshape(marks, upright), base), fill, base), self.sizes()));
}

Tensor lower_index_copy(Call& call) {
  const Tensor self = call.tensor("self");
  const Tensor source = call.tensor("source");
  long_index(call, "index");
  lower_only_if(self.rank() > 0 && source.rank() == self.rank(), "its ranks are unusual");
  const int axis = wrap_axis(call.integer("dim"), self.rank());
  const Value indices = indices_along(call, self.value(), axis);
  require(source.dtype() == self.dtype() && call.guards().unify(source.sizes(), indices.sizes()),
          "its source must be {}", Type{self.dtype(), indices.sizes()});
  return call.scope().make(scatter(self.value(), indices, source.value(), axis));
}

Tensor lower_take(Call& call) {
  const Tensor index = long_index(call, "index");
  const Value values = flatten(call.tensor("self").value());
  const Value indices = checked_indices(call, flatten(index.value()), values.sizes()[0], true);
  return call.scope().make(reshape(gather(values, indices, 0), index.sizes()));
}

Tensor lower_take_along_dim(Call& call) {
  const Tensor self = call.tensor("self");
  const Tensor index = long_index(call, "indices");
  lower_only_if(call.has("dim") && self.rank() == index.rank() && self.rank() > 0,
                "it has no axis, or its ranks differ");
  const int axis = wrap_axis(call.integer("dim"), self.rank());
  const Sizes sizes = broadcast_sizes(call.guards(), without_axes(self.sizes(), {axis}),
                                      without_axes(index.sizes(), {axis}));
  const auto whole = [&](Tensor tensor) {
    Sizes all = sizes;
    all.insert(all.begin() + axis, tensor.sizes()[axis]);
    return call("expand", tensor, all);
  };
  return call("gather", whole(self), axis, call("remainder", whole(index), self.sizes()[axis]));
}

Tensor lower_put(Call& call) {
  const Tensor self = call.tensor("self");
  const Value base = flatten(self.value());
  const Value source = flatten(call.tensor("source").value());
  const Value indices =
      checked_indices(call, flatten(long_index(call, "index").value()), base.sizes()[0], true);
  require(source.dtype() == self.dtype() && call.guards().unify(source.sizes(), indices.sizes()),
          "it needs one {} for each index", self.dtype());
  const Value written = (call.flag("accumulate") ? scatter_add : scatter)(base, indices, source, 0);
  return make_like(self, reshape(written, self.sizes()));
}

Tensor lower_embedding(Call& call) {
  const Tensor weight = call.tensor("weight");
  const Tensor given = call.tensor("indices");
  require(weight.rank() == 2, "its weight must be a matrix");
  lower_only_if(!call.flag("scale_grad_by_freq") && !call.flag("sparse") &&
                    !weight.layout().is_empty() &&
                    !(is_complex(weight.dtype()) && call.is_recorded()),
                "its gradient is scaled, sparse or complex");
  const Sizes rows{product(given.sizes()), weight.sizes()[1]};
  const Value indices = broadcast(
      reshape(checked_indices(call, given.value(), weight.sizes()[0], false), {rows[0], 1}), rows);
  Value chosen = gather(weight.value(), indices, 0);
  if (const std::int64_t padding = call.integer("padding_idx", -1);
      padding >= 0 && is_inexact(weight.dtype())) {
    chosen = surrogate(chosen, select(equal(indices, padding), 0, chosen));
  }
  Sizes sizes = given.sizes();
  sizes.push_back(rows[1]);
  return call.scope().make(reshape(chosen, sizes));
}

/// Each true position takes the source's element at the count of those before it.
Tensor lower_masked_scatter(Call& call) {
  const Tensor self = call.tensor("self");
  const Tensor mask = call.tensor("mask");
  const Value source = flatten(call.tensor("source").value());
  require(mask.dtype() == DType::Bool && source.dtype() == self.dtype(), "its dtypes do not match");
  const Sizes sizes = broadcast_sizes(call.guards(), self.sizes(), mask.sizes());
  lower_only_if(product(sizes) != 0 && source.sizes()[0] != 0, "an operand is empty");
  const Value takes = flatten(broadcast(mask.value(), sizes));
  const Value counts = scan(Combiner::Sum, convert(takes, DType::Int64), 0);
  const Value indices =
      checked_indices(call, select(takes, counts - 1, 0), source.sizes()[0], false);
  return call.scope().make(select(reshape(takes, sizes), reshape(gather(source, indices, 0), sizes),
                                  broadcast(self.value(), sizes)));
}

Tensor lower_diagonal_scatter(Call& call) {
  const Tensor self = call.tensor("self");
  const Tensor source = call.tensor("src");
  lower_only_if(!may_overlap_itself(call.guards(), self.layout()), "its operand overlaps itself");
  const bool has_bits = self.layout().has_conj_or_neg();
  const Tensor copy =
      has_bits ? make_like(self, self.value()) : call.scope().make(self.value(), self.strides());
  const Tensor diagonal =
      diagonal_of(copy, call.integer("offset", 0), wrap_axis(call.integer("dim1", 0), self.rank()),
                  wrap_axis(call.integer("dim2", 1), self.rank()));
  require(call.guards().unify(source.sizes(), diagonal.sizes()), "its source must have sizes {}",
          diagonal.sizes());
  return call.scope().make(diagonal->lens.put(self.value(), convert(source.value(), self.dtype())),
                           copy.strides());
}

/// The mask may hide an index that is out of range, so none raises.
Tensors clamped_indices(const Call& call) {
  const Tensor self = call.tensor("self");
  Tensors indices = call.tensors("indices");
  lower_only_if(!self.layout().is_empty() && std::ssize(indices) <= self.rank(),
                "its operand is empty, or has too few axes");
  for (std::size_t axis = 0; axis < indices.size(); ++axis) {
    if (!indices[axis]) continue;
    const DType dtype = indices[axis].dtype();
    require(dtype == DType::Int64 || dtype == DType::Int32, "its indices must be integers");
    const std::int64_t size = call.guards().fix(self.sizes()[axis]);
    indices[axis] = call("clamp", indices[axis], -size, size - 1);
  }
  return indices;
}

Tensor lower_masked_index(Call& call) {
  return call("masked_fill", call("index", call.tensor("self"), clamped_indices(call)),
              call("bitwise_not", call.tensor("mask")), call.given("fill"));
}

Tensor lower_masked_accumulate(Call& call) {
  const Tensor values =
      call("masked_fill", call.tensor("values"), call("bitwise_not", call.tensor("mask")), 0);
  return call("index_put", call.tensor("self"), clamped_indices(call), values, true);
}

Tensor lower_diag_embed(Call& call) {
  const Tensor self = call.tensor("self");
  require(self.rank() > 0, "it does not take a 0-dim tensor");
  const std::int64_t offset = call.integer("offset", 0);
  const int first = wrap_axis(call.integer("dim1", -2), self.rank() + 1);
  const int second = wrap_axis(call.integer("dim2", -1), self.rank() + 1);
  require(first != second, "the two dimensions of a diagonal cannot be the same");
  Sizes sizes = without_axes(self.sizes(), {self.rank() - 1});
  for (const int axis : {std::min(first, second), std::max(first, second)}) {
    sizes.insert(sizes.begin() + axis, self.sizes().back() + std::abs(offset));
  }
  const Tensor zeros = call.scope().make(call.builder().constant({self.dtype(), sizes}, 0));
  return call.scope().make(
      diagonal_of(zeros, offset, first, second)->lens.put(zeros.value(), self.value()));
}

Tensor lower_diag(Call& call) {
  const Tensor self = call.tensor("self");
  require(self.rank() == 1 || self.rank() == 2, "it takes a vector or a matrix");
  return call(self.rank() == 1 ? "diag_embed" : "diagonal_copy", self, call.given("diagonal"));
}

constexpr Lowering table[] = {
    {"index_fill", "self dim index value", lower_index_fill, "index", Overlaps::Any},
    {"index_copy", "self dim index source", lower_index_copy, "index source:source"},
    {"take", "self index", lower_take, "self index"},
    {"take_along_dim", "self indices dim", lower_take_along_dim, composite},
    {"put", "self index source accumulate", lower_put, "index source:source"},
    {"embedding", "weight indices padding_idx scale_grad_by_freq sparse", lower_embedding,
     "indices"},
    {"masked_scatter", "self mask source", lower_masked_scatter, "mask"},
    {"_unsafe_masked_index", "self mask indices fill", lower_masked_index, "mask indices"},
    {"_unsafe_masked_index_put_accumulate", "self mask indices values", lower_masked_accumulate,
     "mask:values indices:values"},
    {"diagonal_scatter", "self src offset dim1 dim2", lower_diagonal_scatter},
    {"diag_embed", "self offset dim1 dim2", lower_diag_embed},
    {"diag", "self diagonal", lower_diag, composite},
};

}  // namespace

std::span<const Lowering> composite_indexing_lowerings() { return table; }

}  // namespace conformance::compiler::frontend
