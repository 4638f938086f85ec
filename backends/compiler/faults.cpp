#include "backends/compiler/faults.h"

#include <memory>

#include "backends/compiler/ir/arithmetic.h"
#include "backends/compiler/ir/rewrite.h"
#include "program/error.h"

namespace conformance::compiler {
namespace {

using enum Primitive;
using frontend::ActionKind;

bool is(Value node, Primitive primitive, Category operands) {
  return node.primitive() == primitive && category_of(operands_of(node).back().dtype()) == operands;
}

bool is_complex_op(Value node, Primitive primitive) {
  return is(node, primitive, Category::Complex);
}
bool is_real_op(Value node, Primitive primitive) { return is(node, primitive, Category::Floating); }

Value squared_modulus(Value z) { return (real(z) * real(z)) + (imag(z) * imag(z)); }

Value dropped_conjugate(Value node) { return node.primitive() == Conj ? node.operand(0) : node; }

Value literal_real_part(Value node) {
  const Scalar* constant = constant_of(node);
  return constant != nullptr && is_complex(node.dtype()) ? like(node, constant->to_double()) : node;
}

Value literal_float32(Value node) {
  const Scalar* constant = constant_of(node);
  if (constant == nullptr || real_dtype(node.dtype()) != DType::Float64) return node;
  return like(node, std::complex<double>(std::complex<float>(constant->to_complex())));
}

Value complex_literal_crash(Value node) {
  const Scalar* constant = constant_of(node);
  if (constant != nullptr && constant->to_complex().imag() != 0) {
    throw InternalError("a complex constant has no name");
  }
  return node;
}

Value inexact_product(Value node) {
  return node.primitive() == Mul && is_inexact(node.dtype()) ? node * 1.0001 : node;
}

Value inexact_exp(Value node) { return is_real_op(node, Exp) ? node * 1.0001 : node; }

Value naive_abs(Value node) {
  return is_complex_op(node, Abs) ? sqrt(squared_modulus(node.operand(0))) : node;
}

Value naive_division(Value node) {
  if (!is_complex_op(node, Div)) return node;
  const Value product = node.operand(0) * conj(node.operand(1));
  const Value norm = squared_modulus(node.operand(1));
  return make_complex(real(product) / norm, imag(product) / norm);
}

Value naive_log1p(Value node) {
  return node.primitive() == Log1p ? log(node.operand(0) + 1) : node;
}
Value naive_expm1(Value node) {
  return node.primitive() == Expm1 ? exp(node.operand(0)) - 1 : node;
}

Value naive_tanh(Value node) {
  return node.primitive() == Tanh ? sinh(node.operand(0)) / cosh(node.operand(0)) : node;
}

Value sqrt_branch_cut(Value node) {
  return is_complex_op(node, Sqrt) ? select(imag(node) < 0, -node, node) : node;
}

Value log_branch_cut(Value node) {
  if (!is_complex_op(node, Log)) return node;
  return make_complex(real(node), atan(imag(node.operand(0)) / real(node.operand(0))));
}

Value ignored_bit(Value node, Primitive bit) {
  return node.primitive() == bit && node.operand(0).primitive() == Input ? node.operand(0) : node;
}

Value ignored_conj_bit(Value node) { return ignored_bit(node, Conj); }
Value ignored_neg_bit(Value node) { return ignored_bit(node, Neg); }

/// Whether each element lies past the last whole vector of eight along `axis`, if there is one.
Value in_vector_tail(Value node, int axis) {
  const Value length = node.builder().size_of(node.sizes(), node.sizes()[axis]);
  return (length > 8) & (node.builder().iota(node.sizes(), axis) >= length / 8 * 8);
}

Value vector_tail(Value node) {
  if (!is_real_op(node, Add) || node.rank() == 0) return node;
  return select(in_vector_tail(node, node.rank() - 1), node.operand(0), node);
}

Value reduction_tail(Value node) {
  if (!is_real_op(node, Reduce) || node.node().get<Fold>().combiner != Combiner::Sum) return node;
  const Value terms = node.operand(0);
  const Value tail = in_vector_tail(terms, node.node().get<Fold>().axes.back());
  return repeat_on(node, {select(tail, 0, terms)}, node.dtype());
}

Value product_by_parts(Value node) {
  const bool folds = is_complex_op(node, Reduce) || is_complex_op(node, Scan);
  if (!folds || node.node().get<Fold>().combiner != Combiner::Product) return node;
  const auto fold = [&](Value part) { return repeat_on(node, {part}, part.dtype()); };
  return make_complex(fold(real(node.operand(0))), fold(imag(node.operand(0))));
}

Value matmul_conjugates(Value node) {
  return is_complex_op(node, Matmul) ? matmul(conj(node.operand(0)), node.operand(1)) : node;
}

Value fft_direction(Value node) {
  return node.primitive() == Fft ? fft(node.operand(0), Direction::Forward) : node;
}

Value permute_as_reshape(Value node) {
  return node.primitive() == Permute ? reshape(node.operand(0), node.sizes()) : node;
}

Value ignored_slice_step(Value node) {
  if (node.primitive() != Slice) return node;
  const Window& window = node.node().get<Window>();
  return slice(node.operand(0), {window.axis, window.start}, node.sizes()[window.axis]);
}

Value lost_accumulation(Value node) {
  if (node.primitive() != ScatterAdd) return node;
  return scatter(node.operand(0), node.operand(1), node.operand(2), node.node().get<Axis>().index);
}

Value maximum_drops_nan(Value node) {
  if (!is_real_op(node, Max)) return node;
  return select(node.operand(0) > node.operand(1), node.operand(0), node.operand(1));
}

Value times_zero(Value node) {
  const bool by_zero =
      is_real_op(node, Mul) && (is_zero(node.operand(0)) || is_zero(node.operand(1)));
  return by_zero ? like(node, 0) : node;
}

Value round_half_up(Value node) {
  return node.primitive() == Round ? floor(node.operand(0) + 0.5) : node;
}

Value strict_comparison(Value node) {
  return node.primitive() == LessEqual ? node.operand(0) < node.operand(1) : node;
}

/// What is read is thrown away, so only a sanitizer sees it.
Value dangling_node(Value node) {
  auto copy = std::make_unique<Node>(node.node());
  const volatile Primitive* primitive = &copy->primitive;
  copy.reset();
  [[maybe_unused]] const Primitive stale = *primitive;
  return node;
}

constexpr GraphFault simplified(Value (*rule)(Value), std::optional<Phase> phase = std::nullopt) {
  return {Stage::Simplified, rule, phase};
}

constexpr GraphFault lowered(Value (*rule)(Value)) { return {Stage::Final, rule}; }

constexpr Fault all_faults[] = {
    {"dropped_conjugate", "gradients are not conjugated",
     GraphFault{Stage::Primitives, dropped_conjugate, Phase::Backward}},
    {"literal_real_part", "a complex literal is cut to its real part",
     simplified(literal_real_part)},
    {"literal_float32", "a literal is rounded to float32", simplified(literal_float32)},
    {"complex_literal_crash", "compiling a backward with a complex literal throws",
     simplified(complex_literal_crash, Phase::Backward)},
    {"inexact_product", "products are off by 1e-4", simplified(inexact_product)},
    {"inexact_exp", "exp is off by 1e-4", lowered(inexact_exp)},
    {"naive_abs", "a modulus squares its parts", simplified(naive_abs)},
    {"naive_division", "complex division squares the divisor", simplified(naive_division)},
    {"naive_log1p", "log1p adds one first", simplified(naive_log1p)},
    {"naive_expm1", "expm1 subtracts one last", simplified(naive_expm1)},
    {"naive_tanh", "tanh is sinh over cosh", simplified(naive_tanh)},
    {"sqrt_branch_cut", "sqrt is cut along the positive axis", simplified(sqrt_branch_cut)},
    {"log_branch_cut", "log takes its angle from atan", simplified(log_branch_cut)},
    {"ignored_conj_bit", "an input's conj bit is ignored",
     GraphFault{Stage::Primitives, ignored_conj_bit, Phase::Forward}},
    {"ignored_neg_bit", "an input's neg bit is ignored",
     GraphFault{Stage::Primitives, ignored_neg_bit, Phase::Forward}},
    {"vector_tail", "addition skips the elements after the last whole vector",
     lowered(vector_tail)},
    {"reduction_tail", "a sum skips the elements after the last whole vector",
     lowered(reduction_tail)},
    {"product_by_parts", "prod multiplies real and imaginary parts apart",
     simplified(product_by_parts)},
    {"matmul_conjugates", "a complex matrix product conjugates its left operand",
     simplified(matmul_conjugates)},
    {"fft_direction", "every Fourier transform goes forward", simplified(fft_direction)},
    {"permute_as_reshape", "a permutation moves no data", simplified(permute_as_reshape)},
    {"ignored_slice_step", "a slice ignores its step", simplified(ignored_slice_step)},
    {"lost_accumulation", "a scatter overwrites instead of adding", simplified(lost_accumulation)},
    {"maximum_drops_nan", "maximum is a comparison and a selection", simplified(maximum_drops_nan)},
    {"times_zero", "a product with zero folds to zero", simplified(times_zero)},
    {"round_half_up", "halves round up", simplified(round_half_up)},
    {"strict_comparison", "<= is <", simplified(strict_comparison)},
    {"dangling_node", "a pass reads a node that it has freed", simplified(dangling_node)},
    {"lost_write_back", "mutated inputs are not written back", PlanFault{ActionKind::WriteBack}},
    {"stale_scalar_guard", "a changed scalar argument keeps its first value",
     PlanFault{ActionKind::GuardNumber}},
    {"stale_overlap_guard", "inputs are taken to overlap as they first did",
     PlanFault{ActionKind::GuardAliasing}},
    {"lost_error", "division by zero and bad indices do not raise", PlanFault{ActionKind::Check}},
    {"lost_version_check", "a backward reads a saved tensor that has been written to since",
     PlanFault{ActionKind::CheckVersion}},
    {"stale_branch", "a branch goes the way that it first went", PlanFault{ActionKind::Branch}},
    {"stale_grad_mode", "the grad mode is taken to be what it first was",
     PlanFault{ActionKind::GuardGradMode}},
    {"ignored_no_grad", "operators are recorded whatever the grad mode",
     ModeFault{[](Modes& modes, bool) { modes.grad = true; }}},
    {"resume_with_grad", "code after a break forgets that gradients are off",
     ModeFault{[](Modes& modes, bool has_resumed) { modes.grad |= has_resumed; }}},
    {"resume_detached", "no gradient flows across a break",
     ResumeFault{[](frontend::Tensor carried) { return carried.detached(); }}},
    {"lost_state", "a function's change of a global or an attribute is lost",
     EffectFault{[](frontend::Variant& variant) { variant.state.clear(); }}},
};

}  // namespace

std::span<const Fault> faults() { return all_faults; }

bool reads_live_memory(const Fault* fault) {
  const auto* change = fault != nullptr ? std::get_if<PlanFault>(&fault->change) : nullptr;
  return change != nullptr && change->omitted == ActionKind::CheckVersion;
}

void plant(const Fault& fault, Stage stage, Phase phase, Graph& graph) {
  const auto* change = std::get_if<GraphFault>(&fault.change);
  if (change != nullptr && change->stage == stage && change->phase.value_or(phase) == phase) {
    graph = rewrite(graph, change->rule);
  }
}

void plant(const Fault& fault, frontend::Action& action) {
  const auto* change = std::get_if<PlanFault>(&fault.change);
  if (change != nullptr && change->omitted == action.kind) {
    action.run = [](frontend::Frame&) { return true; };
  }
}

void plant(const Fault& fault, Modes& modes, bool has_resumed) {
  if (const auto* change = std::get_if<ModeFault>(&fault.change)) change->rule(modes, has_resumed);
}

void plant(const Fault& fault, frontend::Tensor& carried) {
  if (const auto* change = std::get_if<ResumeFault>(&fault.change)) carried = change->rule(carried);
}

void plant(const Fault& fault, frontend::Variant& variant) {
  if (const auto* change = std::get_if<EffectFault>(&fault.change)) change->rule(variant);
}

}  // namespace conformance::compiler
