#include "oracles/envelope/follow.h"

#include <cstring>

#include "oracles/envelope/accumulation.h"
#include "oracles/envelope/error_scale.h"
#include "oracles/envelope/lines.h"
#include "oracles/envelope/phases.h"
#include "oracles/envelope/range.h"
#include "oracles/envelope/taint.h"

namespace conformance::envelope {
namespace {

/// For each element of `sizes`, the element of `operand` that is broadcast to it.
std::optional<std::vector<std::int64_t>> broadcast_positions(const Shape& operand,
                                                             const Shape& sizes) {
  const std::ptrdiff_t extra = std::ssize(operand) - std::ssize(sizes);
  if (element_count(operand) != 1 && extra > 0) return std::nullopt;
  std::vector<std::int64_t> positions = {0};
  positions.reserve(element_count(sizes));
  std::int64_t stride = 1;
  for (std::ptrdiff_t axis = std::ssize(sizes) - 1; axis >= 0; --axis) {
    const std::int64_t own = axis + extra >= 0 ? operand[axis + extra] : 1;
    if (own != 1 && own != sizes[axis]) return std::nullopt;
    add_outer_axis(positions, sizes[axis], own == 1 ? 0 : stride);
    stride *= own;
  }
  return positions;
}

bool align_operands(KernelCall& call) {
  for (Operand& operand : call.operands) {
    auto positions = broadcast_positions(operand.eager.sizes, call.results.front().eager.sizes);
    if (!positions) return false;
    operand.positions = std::move(*positions);
  }
  return true;
}

/// An integer that is promoted to a float can be rounded like one, so it needs runs of its own.
void promote_integers(KernelCall& call) {
  const bool truncates = is_integer(call.results.front().dtype());
  for (Operand& operand : call.operands) {
    const bool is_data = call.traits.elementwise() || operand.literal ||
                         (rounds(call.traits.arithmetic) && operand.parameter == "self");
    if (is_integer(operand.dtype()) && is_data && !truncates) operand.copy_eager();
  }
}

bool repeats_clean_run(const KernelCall& call, std::size_t run) {
  return std::ranges::all_of(call.operands, [&](const Operand& operand) {
    // Bitwise, because the signs of zeros count.
    return operand.runs.empty() || operand.size() == 0 ||
           std::memcmp(operand.runs[run].data(), operand.clean().data(),
                       operand.size() * sizeof(Number)) == 0;
  });
}

void record_run(Ensemble& result, Numbers values) {
  if (is_inexact(result.dtype())) return result.runs.push_back(std::move(values));
  taint_other_values(result, values);
}

bool evaluate_runs(KernelCall& call) {
  for (std::size_t run = 0; run < run_count; ++run) {
    if (run > 0 && repeats_clean_run(call, run)) {
      for (Ensemble& result : call.results) {
        if (!result.runs.empty()) result.runs.push_back(result.clean());
      }
      continue;
    }
    std::optional<std::vector<Numbers>> values = call.evaluate(call.arguments_of_run(run));
    if (!values) return false;
    for (std::size_t index = 0; index < call.results.size(); ++index) {
      record_run(call.results[index], std::move((*values)[index]));
    }
  }
  return true;
}

bool follow_inexact(KernelCall& call, DType working, Noise* noise) {
  promote_integers(call);
  taint_undefined_operands(call);
  taint_large_operands(call, working);
  if (noise) {
    call.accumulation = accumulation_errors(call, working);
    noise->disturb_operands(call, working);
  }
  if (!evaluate_runs(call)) return false;
  if (has_phases(call)) align_phases(call);
  if (noise) noise->disturb_results(call, working);
  // An element is blamed on the earliest cause.
  propagate_taint(call);
  taint_where_range_matters(call, working);
  if (!noise) taint_kinks(call);
  taint_close_calls(call, working);
  taint_unstable_results(call);
  return true;
}

/// Equal seeds give equal numbers, unless rounding has moved the distribution's parameters.
void follow_draw(KernelCall& call, const Noise* noise) {
  if (noise && !noise->premises().same_draws) call.taint_results({Rule::Random});
  if (std::ranges::any_of(call.operands, &Operand::is_jittered)) {
    call.taint_results({Rule::Instability});
  }
  for (Ensemble& result : call.results) {
    if (is_inexact(result.dtype())) result.copy_eager();
  }
}

/// A tainted element goes on with eager's value, which later kernels are known to accept.
void settle_tainted(Ensemble& result) {
  if (!is_inexact(result.dtype()) || !result.any_tainted()) return;
  if (result.runs.size() < run_count) return result.copy_eager();
  const Numbers eager = numbers_of(result.eager.data);
  for (std::size_t index = 0; index < result.size(); ++index) {
    if (!result.tainted[index]) continue;
    for (Numbers& run : result.runs) run[index] = eager[index];
  }
}

bool apply_rules(KernelCall& call, Noise* noise) {
  if (call.traits.undefined_results == all_results) {
    call.taint_results({Rule::Arbitrary});
    return true;
  }
  if (call.hides_results && has_phases(call)) call.traits.undefined_results = 0;
  for (std::size_t index = 0; index < std::min<std::size_t>(call.results.size(), 8); ++index) {
    if (call.traits.undefined_results >> index & 1)
      call.results[index].taint_all({Rule::Arbitrary});
  }
  if (call.traits.arithmetic == Arithmetic::Random) {
    propagate_taint(call);
    follow_draw(call, noise);
    return true;
  }
  if (call.traits.elementwise() && !align_operands(call)) {
    call.traits = {.ignores_self = call.traits.ignores_self};
  }
  std::optional<DType> working = working_dtype(call);
  if (noise && working == DType::Float64 && call.traits.arithmetic != Arithmetic::Move) {
    working = noise->premises().widest;
  }
  if (working && !follow_inexact(call, *working, noise)) return false;
  if (!working) propagate_taint(call);
  taint_wrapped_products(call);
  if (noise && call.traits.arithmetic == Arithmetic::Ranking) taint_ties(call, noise->random());
  if (noise) taint_where_eager_strays(call);
  if (noise) take_limits(call);
  return true;
}

}  // namespace

bool follow(KernelCall& call, Noise* noise) {
  const bool stable = apply_rules(call, noise);
  if (!stable) call.taint_results(call.first_operand_taint() |= {Rule::Instability});
  for (Ensemble& result : call.results) {
    if (is_inexact(result.dtype()) && result.size() == 0) result.copy_eager();
    settle_tainted(result);
  }
  return stable;
}

}  // namespace conformance::envelope
