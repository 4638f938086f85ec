#include "oracles/envelope/shadow.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "oracles/envelope/calculations.h"
#include "oracles/envelope/follow.h"
#include "oracles/torch/boxed.h"
#include "oracles/torch/interpreter.h"
#include "oracles/torch/tensors.h"

namespace conformance::envelope {
namespace {

bool has_known_dtype(const at::Tensor& tensor) {
  return bridge::dtype_of(tensor.scalar_type()).has_value();
}

/// Whether other values of the operand could make the kernel raise: a bad index, a zero divisor, a
/// singular matrix.
bool can_raise(const KernelCall& call, const Operand& operand) {
  if (call.traits.arithmetic == Arithmetic::Factorization) return true;
  if (!is_integer(operand.dtype())) return false;
  return call.traits.elementwise() ? perturbs(call.traits.arithmetic) : operand.parameter != "self";
}

/// Whether the operand's values decide a shape, in a kernel whose shapes depend on data.
bool decides_shape(const KernelCall& call, const Operand& operand) {
  return call.traits.arithmetic != Arithmetic::Move || operand.dtype() == DType::Bool;
}

bool any_tainted(const KernelCall& call, const auto& matters) {
  return std::ranges::any_of(call.operands, [&](const Operand& operand) {
    return operand.any_tainted() && matters(call, operand);
  });
}

bool holds_inference_tensor(const c10::IValue& value) {
  if (value.isList()) return std::ranges::any_of(value.toListRef(), holds_inference_tensor);
  return bridge::is_tensor(value) && value.toTensor().is_inference();
}

bool skips_autograd(const std::vector<c10::IValue>& stack) {
  return c10::InferenceMode::is_enabled() || std::ranges::any_of(stack, holds_inference_tensor);
}

}  // namespace

void Shadow::set_statement(const Statement& statement) {
  statement_ = fmt::format("`{}{}{}({})`", fmt::join(statement.results, ", "),
                           statement.results.empty() ? "" : " = ", statement.op,
                           fmt::join(operands(statement), ", "));
  has_one_result_ = statement.results.size() == 1;
}

Ensemble Shadow::read(const c10::IValue& value) {
  Ensemble values =
      value.isTensor() ? memory_.read(value.toTensor()) : Ensemble(bridge::values_of(value));
  if (values.runs.empty() && is_inexact(values.dtype())) values.copy_eager();
  recognise_escapes(values);
  values.taint_all(derailed_);
  return values;
}

void Shadow::intercept(const bridge::Kernel& kernel, Stack& stack) {
  // Autograd takes composite operators apart, but not under `inference_mode` or on its tensors.
  if (kernel.is_composite() && skips_autograd(stack)) return kernel.run_open(stack);
  const KernelTraits traits = traits_of(kernel, stack);
  if (derailed_ || traits.arithmetic == Arithmetic::View) return kernel.run(stack);
  if (traits.arithmetic == Arithmetic::Open) return kernel.run_open(stack);
  follow_kernel(kernel, traits, stack);
}

void Shadow::follow_kernel(const bridge::Kernel& kernel, const KernelTraits& traits, Stack& stack) {
  BoxedCall boxed(kernel, traits, stack);
  KernelCall call{.name = kernel.name(),
                  .traits = traits,
                  .in_backward = in_backward_,
                  .axes = boxed.axes(),
                  .hides_results = has_one_result_ && !in_backward_,
                  .is_trigamma = boxed.is_trigamma()};
  try {
    call.operands = boxed.read_operands(memory_);
  } catch (const c10::TypeError&) {
    derail({Rule::Arbitrary});
    return kernel.run(stack);
  }
  for (Operand& operand : call.operands) recognise_escapes(operand);
  fragile_ |= any_tainted(call, can_raise);

  kernel.run(stack);
  const std::vector<at::Tensor>& tensors = boxed.take_results(stack);
  if (!std::ranges::all_of(tensors, has_known_dtype)) return derail({Rule::Arbitrary});
  if (tensors.empty()) {
    if (kernel.handle().hasTag(at::Tag::data_dependent_output)) note_escape(call);
    return;
  }
  for (const at::Tensor& tensor : tensors) call.results.emplace_back(bridge::read_values(tensor));
  call.results.front().tainted = boxed.racing_elements(call.operands);
  call.evaluate = [&](const Arguments& values) { return boxed.evaluate(call.operands, values); };
  const bool stable = follow(call, noise_);
  fragile_ |= !stable;
  if (kernel.handle().hasTag(at::Tag::dynamic_output_shape) &&
      (!stable || any_tainted(call, decides_shape) ||
       (traits.arithmetic == Arithmetic::Matching && call.results.front().any_tainted()))) {
    derail(call.first_operand_taint());
  }
  for (std::size_t index = 0; index < tensors.size(); ++index) {
    name_origin(call.results[index].tainted, call.name);
    memory_.write(tensors[index], call.results[index]);
  }
}

void Shadow::name_origin(std::span<Taint> taints, std::string_view kernel) {
  bool is_named = false;
  for (Taint& taint : taints) {
    if (!taint || taint.origin != 0) continue;
    if (!std::exchange(is_named, true)) {
      origins_.push_back(in_backward_ ? fmt::format("`{}` in the backward", kernel) : statement_);
    }
    taint.origin = origins_.size() - 1;
  }
}

void Shadow::derail(Taint cause) {
  cause |= {Rule::Instability};
  name_origin({&cause, 1}, "a choice");
  derailed_ |= cause;
  fragile_ = true;
}

void Shadow::follow_calculation(Calculation calculation, std::span<const Scalar> operands) {
  if (derailed_ || escapes_.empty()) return;
  std::vector<Ensemble> values;
  for (const Scalar& operand : operands) values.push_back(read(bridge::to_torch(operand)));
  if (std::ranges::all_of(values, [](const Ensemble& value) { return value.spread(0) == 0; })) {
    return;
  }
  Ensemble result = calculate_runs(calculation, values);
  if (result.any_tainted()) return derail(result.first_taint());
  if (result.spread(0) > 0) escapes_.push_back(std::move(result));
}

void Shadow::note_escape(const KernelCall& call) {
  for (const Operand& operand : call.operands) {
    if (operand.any_tainted()) return derail(operand.first_taint());
    for (std::size_t index = 0; index < operand.size(); ++index) {
      if (operand.spread(index) == 0) continue;
      if (call.name != "_local_scalar_dense") return derail({Rule::Instability});
      escapes_.push_back(operand);
    }
  }
}

/// A plain number has no address to mirror, so one that comes back is known by its value.
void Shadow::recognise_escapes(Ensemble& values) const {
  if (values.runs.empty()) return;
  for (const Ensemble& escape : escapes_) {
    const Number exact = escape.eager.data.get(0).to_complex();
    // An operator may have rounded it, to its own dtype or to the one that it works in.
    const std::array forms = {exact, rounded(DType::Float32, exact),
                              rounded(real_dtype(values.dtype()), exact)};
    for (std::size_t index = 0; index < values.size(); ++index) {
      const Number value = values.clean()[index];
      const bool is_same = std::ranges::count(forms, value) > 0;
      if ((!is_same && std::ranges::count(forms, std::conj(value)) == 0) ||
          values.spread(index) != 0) {
        continue;
      }
      for (std::size_t run = 0; run < run_count; ++run) {
        const Number escaped = escape.runs[run].front();
        values.runs[run][index] = is_same ? escaped : std::conj(escaped);
        if (!is_complex(values.dtype())) values.runs[run][index].imag(0);
      }
    }
  }
}

}  // namespace conformance::envelope
