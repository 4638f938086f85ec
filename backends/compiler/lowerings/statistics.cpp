#include <fmt/ranges.h>

#include "backends/compiler/lowerings/lowering.h"
#include "backends/compiler/lowerings/pointwise.h"

namespace conformance::compiler::frontend {
namespace {

Tensor lower_nanmean(Call& call) {
  const Tensor self = call.tensor("self");
  lower_only_if(is_floating(self.dtype()), "its dtype is not floating");
  const Tensor present = call("logical_not", call("isnan", self));
  return call("div", call.passed_to("nansum").front(),
              call("sum", present, call.given("dim"), call.given("keepdim")));
}

/// Eager saves the operands, and not their difference.
Tensor lower_dist(Call& call) {
  const Tensor gap = call("sub", call.tensor("self"), call.tensor("other"));
  return call("linalg.vector_norm", gap, call.given("p"));
}

Tensor lower_matrix_norm(Call& call) {
  const Tensor self = call.tensor("self");
  lower_only_if(call.get<std::string>("ord", "fro") == "fro", "it is not Frobenius's");
  require(self.rank() >= 2 && (!call.has("dim") || call.integers("dim").size() == 2),
          "it takes matrices");
  return call("linalg.vector_norm", self, 2, call.given("dim", Shape{-2, -1}),
              call.given("keepdim"), named("dtype", call.given("dtype")));
}

Tensor lower_norm(Call& call) {
  const std::int64_t axes =
      call.has("dim") ? std::ssize(call.integers("dim")) : call.tensor("self").rank();
  if (!call.has("ord") && !call.has("dim")) return call.passed_to("linalg.vector_norm").front();
  require(axes == 1 || axes == 2, "it takes one axis or two");
  const bool of_matrices = call.has("ord") && (axes == 2 || call.get_if<std::string>("ord"));
  return call.passed_to(of_matrices ? "linalg.matrix_norm" : "linalg.vector_norm").front();
}

Tensor lower_pairwise_distance(Call& call) {
  const Tensor gap =
      call("add", call("sub", call.tensor("x1"), call.tensor("x2")), call.given("eps", 1e-6));
  return call("linalg.vector_norm", gap, call.given("p"), -1, call.given("keepdim"));
}

Tensor lower_cosine_similarity(Call& call) {
  const Tensors given{call.tensor("x1"), call.tensor("x2")};
  const DType dtype = given[0].dtype();
  lower_only_if(is_floating(dtype) && !is_half_width(dtype) && given[1].dtype() == dtype,
                "its dtypes are unusual");
  require(real_of(call, "eps", 0) >= 0, "eps cannot be negative");
  const Item axis = call.given("dim", 1);
  Tensors units = call.all("broadcast_tensors", {given});
  for (Tensor& unit : units) {
    const Tensor norm = call("clone", call("linalg.vector_norm", unit, 2, axis, true));
    // The bound changes the value and not the gradient.
    call("clamp_min_", norm.detached(), call.given("eps", 1e-8));
    unit = call("div", unit, norm);
  }
  return call("sum", call("mul", units[0], units[1]), axis);
}

Tensor lower_dropout(Call& call) {
  const double share = real_of(call, "p");
  require(share >= 0 && share <= 1, "its probability must be between 0 and 1");
  lower_only_if(!call.flag("train") || share == 0, "it draws random numbers");
  return call.tensor("input");
}

constexpr Lowering table[] = {
    {"nanmean", "self dim keepdim * dtype", lower_nanmean, composite},
    {"dist", "self other p", lower_dist, "self other result"},
    {"linalg.matrix_norm", "self ord dim keepdim * dtype", lower_matrix_norm, composite},
    {"linalg.norm", "self ord dim keepdim * dtype", lower_norm, composite},
    {"pairwise_distance", "x1 x2 p eps keepdim", lower_pairwise_distance, composite},
    {"cosine_similarity", "x1 x2 dim eps", lower_cosine_similarity, composite},
    {"dropout", "input p train", lower_dropout},
};

}  // namespace

std::span<const Lowering> statistic_lowerings() { return table; }

}  // namespace conformance::compiler::frontend
