#include "oracles/envelope/noise.h"

#include "oracles/envelope/error_scale.h"

namespace conformance::envelope {
namespace {

bool holds(DType working, DType dtype) {
  if (!is_inexact(dtype)) return false;
  return real_dtype(dtype) == working || size_of(real_dtype(dtype)) < size_of(working);
}

}  // namespace

bool Noise::coin() { return random_() & 1; }

double Noise::draw(std::size_t run) {
  const std::uint64_t bits = random_();
  const double size = 0.5 + static_cast<double>(bits >> 11) * 0x1p-54;
  const bool rises = run > 2 ? (bits & 1) != 0 : (run == 1) == run_1_rises_;
  return rises ? size : -size;
}

void Noise::round_in_some_runs(Operand& operand, DType working, bool in_every_run) {
  for (std::size_t run = 0; run < run_count; ++run) {
    for (Number& value : operand.runs[run]) {
      if (in_every_run || run == 0 || (run > 1 && coin())) value = rounded(working, value);
    }
  }
}

void Noise::shake(Ensemble& values, const std::vector<double>& amplitudes) {
  const bool complex = is_complex(values.dtype());
  run_1_rises_ = first_round_ || coin();
  for (std::size_t run = 1; run < run_count; ++run) {
    for (std::size_t index = 0; index < amplitudes.size(); ++index) {
      if (amplitudes[index] == 0) continue;
      values.runs[run][index] += amplitudes[index] * Number(draw(run), complex ? draw(run) : 0.0);
    }
  }
}

/// What is noise in one implementation is exact in another. That matters at whole numbers, where
/// functions have their poles and jumps, as in angle(z / z) and atanh(z / z).
void Noise::snap_to_whole_numbers(Ensemble& result) {
  const auto signed_at_random = [&](double whole) {
    return whole != 0 ? whole : coin() ? 0.0 : -0.0;
  };
  for (std::size_t index = 0; index < result.size(); ++index) {
    const double spread = result.spread(index);
    if (spread == 0 || spread == infinity) continue;
    const auto within_reach = [&](double value) -> std::optional<double> {
      if (std::abs(value) <= spread) return 0;
      // Where every value is beside a whole number, none of them is special.
      const double whole = std::round(value);
      if (spread < 0.25 && std::abs(value - whole) <= spread) return whole;
      return std::nullopt;
    };
    const Number clean = result.clean()[index];
    const std::optional<double> real = within_reach(clean.real());
    const std::optional<double> imag =
        is_complex(result.dtype()) ? within_reach(clean.imag()) : std::nullopt;
    if (!real && !imag) continue;
    // Runs 1 and 2 stay, so that the spread does.
    for (std::size_t run = 3; run < run_count; ++run) {
      if (random_() % 8 >= 3) continue;
      if (real) result.runs[run][index].real(signed_at_random(*real));
      if (imag) result.runs[run][index].imag(signed_at_random(*imag));
    }
  }
}

void Noise::shuffle_zero_signs(Ensemble& result) {
  const bool complex = is_complex(result.dtype());
  for (std::size_t run = 1; run < run_count; ++run) {
    const auto zero = [&] { return (run > 2 ? coin() : run == 1) ? 0.0 : -0.0; };
    for (Number& value : result.runs[run]) {
      if (value.real() == 0) value.real(zero());
      if (complex && value.imag() == 0) value.imag(zero());
    }
  }
}

void Noise::disturb_operands(KernelCall& call, DType working) {
  // A compiler may be more exact than eager, but `x == 0.1` must compare with eager's 0.1.
  const bool pinned = call.traits.arithmetic == Arithmetic::Comparison && size_of(working) > 2;
  for (Operand& operand : call.operands) {
    if (operand.runs.empty()) continue;
    if (!holds(working, operand.dtype())) {
      round_in_some_runs(operand, working, pinned);
    } else if (real_dtype(operand.dtype()) != working) {
      // One reader may get a narrow value from memory, and another from a wider register.
      round_in_some_runs(operand, real_dtype(operand.dtype()), false);
    }
    if (perturbs(call.traits.arithmetic) && !operand.literal) {
      shake(operand, operand_errors(call, operand, working));
      snap_to_whole_numbers(operand);
    }
  }
}

void Noise::disturb_results(KernelCall& call, DType working) {
  const Arithmetic arithmetic = call.traits.arithmetic;
  if (rounds(arithmetic)) {
    const std::vector<std::vector<double>> errors = result_errors(call, working);
    for (std::size_t index = 0; index < call.results.size(); ++index) {
      if (call.results[index].runs.empty()) continue;
      shake(call.results[index], errors[index]);
      snap_to_whole_numbers(call.results[index]);
    }
  }
  // IEEE 754 fixes the sign of a real zero from one operation, and nothing fixes any other.
  const bool one_operation = call.traits.elementwise() &&
                             (arithmetic == Arithmetic::Exact ||
                              arithmetic == Arithmetic::Rounded || arithmetic == Arithmetic::Sum);
  const bool complex = std::ranges::any_of(call.operands, is_complex, &Operand::dtype);
  for (Ensemble& result : call.results) {
    if (result.runs.empty() || arithmetic == Arithmetic::Move) continue;
    if (!one_operation || complex || is_complex(result.dtype())) shuffle_zero_signs(result);
  }
}

}  // namespace conformance::envelope
