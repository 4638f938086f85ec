#include <fmt/ranges.h>

#include "backends/compiler/lowerings/indexing.h"
#include "backends/compiler/lowerings/lowering.h"
#include "backends/compiler/lowerings/pointwise.h"
#include "backends/compiler/lowerings/reduction.h"

namespace conformance::compiler::frontend {
namespace {

enum class Mode { None, Mean, Sum };

Mode mode_of(const Call& call) {
  const std::int64_t mode = call.integer("reduction", 1);
  lower_only_if(0 <= mode && mode <= 2, "its reduction is unknown");
  return static_cast<Mode>(mode);
}

void require_alike(const Call& call) {
  const Tensor self = call.tensor("self");
  const Tensor target = call.tensor("target");
  lower_only_if(self.dtype() == target.dtype() && call.guards().unify(self.sizes(), target.sizes()),
                "its operands are not alike");
}

Pointwise both(const Call& call) {
  require_alike(call);
  return Pointwise::of_floats({call.tensor("self"), call.tensor("target")});
}

Tensor reduced(const Call& call, const Pointwise& in, Value losses) {
  const Mode mode = mode_of(call);
  if (mode == Mode::None) return in.result(losses);
  const Value total = (mode == Mode::Mean ? mean_over : sum_over)(losses, all_axes(losses.rank()));
  return call.scope().make(reshape(convert(total, in.dtype()), {}));
}

Tensor lower_mse_loss(Call& call) {
  const Pointwise in = both(call);
  const Value gap = in[0] - in[1];
  return reduced(call, in, gap * gap);
}

Tensor reduced(const Call& call, Tensor losses) {
  const Mode mode = mode_of(call);
  return mode == Mode::None ? losses : call(mode == Mode::Mean ? "mean" : "sum", losses);
}

Tensor lower_l1_loss(Call& call) {
  return reduced(call, call("abs", call("sub", call.tensor("self"), call.tensor("target"))));
}

Tensor lower_kl_div(Call& call) {
  const Tensor self = call.tensor("self");
  const Tensor target = call.tensor("target");
  lower_only_if(is_floating(self.dtype()) && is_floating(target.dtype()),
                "its dtypes are not floating");
  if (call.flag("log_target"))
    return reduced(call, call("mul", call("exp", target), call("sub", target, self)));
  return reduced(call, call("sub", call("xlogy", target, target), call("mul", target, self)));
}

/// Quadratic up to `width`, and linear beyond.
template <bool Huber>
Tensor lower_robust_loss(Call& call) {
  const Pointwise in = both(call);
  const double width = real_of(call, Huber ? "delta" : "beta", 1);
  lower_only_if(width > 0 && !is_half_width(in.dtype()), "its width or its dtype is unusual");
  const Value gap = in[0] - in[1];
  const Value is_near = abs(gap) < width;
  const Value losses = select(is_near, gap * gap * 0.5 / width, abs(gap) - (width / 2));
  const Value slope = select(is_near | is_nan(gap), gap / width, sign(gap));
  return reduced(call, in, with_derivative(losses, gap, slope) * (Huber ? width : 1));
}

Tensor lower_bce_with_logits(Call& call) {
  lower_only_if(!call.has("weight") && !call.has("pos_weight"), "it has weights");
  require_alike(call);
  // Eager starts from the target, whose layout the result has.
  const auto in = Pointwise::of_floats({call.tensor("target")});
  const auto [x, target] = std::array{widened(call.tensor("self").value()), in[0]};
  const Value log_sigmoid = minimum(x, like(x, 0)) - log1p(exp(-abs(x)));
  return reduced(call, in,
                 surrogate(((1 - target) * x) - log_sigmoid,
                           (x * detach(logistic(x) - target)) - (target * detach(x))));
}

Tensor lower_soft_margin_loss(Call& call) {
  require_alike(call);
  lower_only_if(!call.tensor("target").requires_grad(), "its target needs a gradient");
  const auto in = Pointwise::of_floats({call.tensor("self")});
  const Value margin = -in[0] * widened(call.tensor("target").value());
  return reduced(call, in, with_derivative(log1p(exp(margin)), margin, logistic(margin)));
}

Tensor lower_nll_loss(Call& call) {
  const Tensor self = call.tensor("self");
  const Tensor target = call.tensor("target");
  lower_only_if(is_floating(self.dtype()) && self.rank() == 2 && target.rank() == 1 &&
                    target.dtype() == DType::Int64 && !self.layout().is_empty() &&
                    !call.has("weight"),
                "it is not an unweighted batch of classes");
  const Size& rows = self.sizes()[0];
  require(call.guards().unify(rows, target.sizes()[0]), "it needs a target for each row");
  const Value given = reshape(target.value(), {rows, 1});
  const Value ignored = equal(given, call.integer("ignore_index", -100));
  const Value classes = checked_indices(call, select(ignored, 0, given), self.sizes()[1], false);
  const Value losses = select(ignored, 0, -gather(widened(self.value()), classes, 1));
  const Mode mode = mode_of(call);
  if (mode == Mode::None) return call.scope().make(reshape(convert(losses, self.dtype()), {rows}));
  Value total = sum_over(losses, {0});
  if (mode == Mode::Mean) total = total / sum_over(convert(~ignored, total.dtype()), {0});
  return call.scope().make(reshape(convert(total, self.dtype()), {}));
}

Tensor lower_cross_entropy(Call& call) {
  const Tensor self = call.tensor("self");
  lower_only_if(self.rank() == 2 && real_of(call, "label_smoothing", 0) == 0,
                "it smooths labels, or has more axes");
  return call("nll_loss", call("log_softmax", self, 1), call.tensor("target"), call.given("weight"),
              call.given("reduction"), call.given("ignore_index"));
}

constexpr std::string_view of_both = "self target";

constexpr Lowering table[] = {
    {"mse_loss", "self target reduction", lower_mse_loss, of_both},
    {"l1_loss", "self target reduction", lower_l1_loss, composite},
    {"smooth_l1_loss", "self target reduction beta", lower_robust_loss<false>, of_both},
    {"huber_loss", "self target reduction delta", lower_robust_loss<true>, of_both},
    {"binary_cross_entropy_with_logits", "self target weight pos_weight reduction",
     lower_bce_with_logits, of_both},
    {"soft_margin_loss", "self target reduction", lower_soft_margin_loss, of_both},
    {"kl_div", "self target reduction * log_target", lower_kl_div, composite},
    {"nll_loss", "self target weight reduction ignore_index", lower_nll_loss, of_both},
    {"cross_entropy_loss", "self target weight reduction ignore_index label_smoothing",
     lower_cross_entropy, composite},
};

}  // namespace

std::span<const Lowering> loss_lowerings() { return table; }

}  // namespace conformance::compiler::frontend
