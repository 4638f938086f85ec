#include "oracles/envelope/taint.h"

#include "oracles/envelope/error_scale.h"
#include "oracles/envelope/range.h"

namespace conformance::envelope {
namespace {

constexpr double nan = std::numeric_limits<double>::quiet_NaN();

bool is_in_range_of(DType integer, double value) {
  const double span = std::ldexp(1.0, 8 * static_cast<int>(size_of(integer)));
  const double lowest = integer == DType::UInt8 ? 0 : -span / 2;
  return std::trunc(value) >= lowest && value < lowest + span;
}

bool has_zero_alpha(const KernelCall& call) {
  const auto alpha = std::ranges::find(call.operands, "alpha", &Operand::parameter);
  return alpha != call.operands.end() && !alpha->eager.data.get(0).to_bool();
}

bool is_factor(const Operand& operand) { return operand.parameter != "self" && !operand.literal; }

/// The values of an operand for which nothing defines the kernel's result; null if there are none.
std::function<bool(double)> undefined_values(const KernelCall& call, const Operand& operand) {
  const DType target = call.results.front().dtype();
  const Arithmetic arithmetic = call.traits.arithmetic;
  if (is_integer(target) && (arithmetic == Arithmetic::Move || arithmetic == Arithmetic::Sum ||
                             arithmetic == Arithmetic::Product)) {
    return [target](double value) { return !is_in_range_of(target, value); };
  }
  if (call.name == "polar" && operand.parameter == "abs") {
    return [](double value) { return value < 0; };
  }
  // They stand for uniform draws, and place the windows of a fractional pooling.
  if (operand.parameter == "random_samples") {
    return [](double value) { return std::isnan(value) || value < 0 || value >= 1; };
  }
  // Arithmetic and conversions may give a NaN either sign.
  if (call.name == "signbit" || (call.name == "copysign" && operand.parameter == "other")) {
    return [](double value) { return std::isnan(value); };
  }
  // At a NaN, eager's vector code takes one branch of these slopes and its scalar code the other.
  constexpr std::array<std::string_view, 5> branching = {"hardtanh_backward", "hardshrink_backward",
                                                         "softshrink_backward",
                                                         "hardswish_backward", "elu_backward"};
  if (operand.parameter.starts_with("self") && std::ranges::count(branching, call.name) > 0) {
    return [](double value) { return std::isnan(value); };
  }
  // Eager's fused attention turns a row of NaN scores into zeros, if it is shorter than a vector.
  if (call.name == "_scaled_dot_product_flash_attention_for_cpu" && operand.parameter != "value") {
    if (operand.parameter == "attn_mask") return [](double value) { return std::isnan(value); };
    return [](double value) { return !std::isfinite(value); };
  }
  // A product's `alpha` may scale its terms or their sum, and if it is zero may leave them out.
  if ((call.name.ends_with("mm") || call.name == "addmv") &&
      (operand.parameter == "alpha" || (has_zero_alpha(call) && is_factor(operand)))) {
    return [](double value) { return !std::isfinite(value); };
  }
  return nullptr;
}

/// Eager clamps such an index, and a compiler trusts that the mask hides it.
bool may_index_out_of_range(const KernelCall& call) {
  if (!call.name.starts_with("_unsafe_masked_index")) return false;
  const Shape& sizes = call.operands.front().eager.sizes;
  return std::ranges::any_of(call.operands, [&](const Operand& operand) {
    if (operand.parameter != "indices") return false;
    const auto bound = static_cast<double>(sizes[operand.item]);
    return std::ranges::any_of(numbers_of(operand.eager.data), [&](Number index) {
      return index.real() < -bound || index.real() >= bound;
    });
  });
}

void taint_elementwise(KernelCall& call) {
  const auto chooser = std::ranges::find(call.operands, DType::Bool, &Operand::dtype);
  const bool chooses = call.traits.reach == Reach::Choice && chooser != call.operands.end() &&
                       (chooser->parameter == "condition" || chooser->parameter == "mask");
  for (const Operand& operand : call.operands) {
    if (!operand.any_tainted()) continue;
    const bool taken_if = operand.parameter == (call.name == "where" ? "self" : "value");
    for (std::size_t index = 0; index < operand.positions.size(); ++index) {
      if (!operand.tainted[operand.positions[index]]) continue;
      if (chooses && &operand != &*chooser &&
          chooser->eager.data.get(chooser->positions[index]).to_bool() != taken_if) {
        continue;
      }
      for (Ensemble& result : call.results) {
        result.tainted[index] |= operand.tainted[operand.positions[index]];
      }
    }
  }
}

void taint_like_nan(KernelCall& call, Taint taint) {
  // A tainted index turns into a float here, so the kernel refuses it and all is tainted.
  const auto poisoned = call.probe([](const Operand& operand, Numbers& values) {
    if (!operand.any_tainted()) return;
    if (values.empty()) values = numbers_of(operand.eager.data);
    for (std::size_t index = 0; index < values.size(); ++index) {
      if (operand.tainted[index]) values[index] = {nan, nan};
    }
  });
  if (!poisoned) return call.taint_results(taint);
  for (std::size_t position = 0; position < call.results.size(); ++position) {
    Ensemble& result = call.results[position];
    bool reached = false;
    for (std::size_t index = 0; index < result.size(); ++index) {
      const Number value = (*poisoned)[position][index];
      if (!std::isnan(value.real()) && !std::isnan(value.imag())) continue;
      result.tainted[index] |= taint;
      reached = true;
    }
    // An integer result cannot show a NaN.
    if (!reached && !is_inexact(result.dtype())) result.taint_all(taint);
  }
}

void taint_close_comparisons(KernelCall& call, DType working) {
  const Operand& left = call.operands[0];
  const Operand& right = call.operands[1];
  if (left.runs.empty() && right.runs.empty()) return;
  const auto value = [](const Operand& operand, std::size_t run, std::size_t index) {
    const std::int64_t position = operand.positions[index];
    return operand.runs.empty() ? operand.eager.data.get(position).to_complex()
                                : operand.runs[run][position];
  };
  for (std::size_t index = 0; index < left.positions.size(); ++index) {
    // The spread of the difference is zero when both sides are one value, as in `x == x.amax()`.
    const auto gap = [&](std::size_t run) {
      return value(left, run, index) - value(right, run, index);
    };
    double spread = 0;
    for (std::size_t run = 1; run < run_count; ++run) {
      spread = std::max(spread, distance(gap(run), gap(0)));
    }
    // Unless one side has been through memory, and the other is still a float32 in a register.
    if (size_of(working) == 2) spread = std::max(spread, left.spread(left.positions[index]));
    if (spread > 0 && distance(gap(0), 0) <= 2 * spread) {
      call.results[0].tainted[index] |= {Rule::Instability};
    }
  }
}

bool tests_for_zero(const KernelCall& call) {
  constexpr std::array<std::string_view, 4> names = {"any", "all", "count_nonzero", "nonzero"};
  return std::ranges::count(names, call.name) > 0 || call.name.starts_with("logical_") ||
         (call.traits.arithmetic == Arithmetic::Move && call.results[0].dtype() == DType::Bool);
}

/// Rounding can land on zero, which no jitter in double precision does.
void taint_close_zeros(KernelCall& call) {
  if (std::ranges::none_of(call.operands, &Operand::is_jittered)) return;
  const auto zeroed = call.probe([](const Operand& operand, Numbers& values) {
    for (std::size_t index = 0; index < values.size(); ++index) {
      if (distance(values[index], 0) < 2 * operand.spread(index)) values[index] = 0;
    }
  });
  if (!zeroed) return call.taint_results({Rule::Instability});
  taint_other_values(call.results[0], zeroed->front());
}

/// The gamma functions have a pole at each negative integer. Rounding can land on one, which no
/// jitter in double precision does.
void taint_close_poles(KernelCall& call) {
  const Operand& operand = call.operands.front();
  if (operand.runs.empty()) return;
  for (std::size_t index = 0; index < operand.positions.size(); ++index) {
    const double value = operand.clean()[operand.positions[index]].real();
    if (value < -0.5 &&
        std::abs(value - std::round(value)) < 2 * operand.spread(operand.positions[index])) {
      call.results[0].tainted[index] |= {Rule::Instability};
    }
  }
}

bool has_finite_operands(const KernelCall& call) {
  return std::ranges::all_of(call.operands, [](const Operand& operand) {
    return operand.runs.empty() || std::ranges::all_of(operand.clean(), is_finite);
  });
}

/// An infinity that comes from finite operands, none of them zero, is no pole but an overflow.
bool element_overflows(const KernelCall& call, std::size_t index) {
  return std::ranges::all_of(call.operands, [&](const Operand& operand) {
    if (operand.runs.empty()) return true;
    const Number value = operand.clean()[operand.positions[index]];
    return is_finite(value) && value != 0.0;
  });
}

/// Eager merges running moments with a weight of zero, which makes a NaN of an infinite square.
bool squares_overflow(const KernelCall& call) {
  if (call.traits.terms != Terms::Deviations || call.operands.front().runs.empty()) return false;
  return std::ranges::any_of(call.operands.front().clean(), [](Number value) {
    return is_finite(value) && std::isinf(std::norm(value));
  });
}

/// These may compute x / σ - mean / σ. For a single value that is rounding error alone, magnified
/// by 1 / √eps, and no jitter of x shows it.
bool normalises_single_values(const KernelCall& call) {
  if (!standardizes(call) || call.name == "native_layer_norm") return false;
  // The output and the means, after any running statistics.
  const std::size_t count = call.operands.front().size();
  return std::ranges::count(call.results, count, &Ensemble::size) >= 3;
}

}  // namespace

void taint_other_values(Ensemble& result, const Numbers& values) {
  const Numbers eager = numbers_of(result.eager.data);
  for (std::size_t index = 0; index < values.size(); ++index) {
    if (values[index] != eager[index]) result.tainted[index] |= {Rule::Instability};
  }
}

void taint_undefined_operands(KernelCall& call) {
  if (may_index_out_of_range(call)) call.operands.front().taint_all({Rule::Undefined});
  for (Operand& operand : call.operands) {
    const std::function<bool(double)> undefined = undefined_values(call, operand);
    if (operand.runs.empty() || !undefined) continue;
    for (std::size_t index = 0; index < operand.size(); ++index) {
      if (undefined(operand.clean()[index].real())) operand.tainted[index] |= {Rule::Undefined};
    }
  }
}

void propagate_taint(KernelCall& call) {
  const Taint taint = call.first_operand_taint();
  if (!taint) return;
  switch (call.traits.reach) {
    case Reach::Element:
    case Reach::Choice: return taint_elementwise(call);
    case Reach::LikeNan: return taint_like_nan(call, taint);
    case Reach::All: return call.taint_results(taint);
  }
}

void taint_close_calls(KernelCall& call, DType working) {
  if (call.traits.arithmetic == Arithmetic::Comparison) taint_close_comparisons(call, working);
  if (tests_for_zero(call)) taint_close_zeros(call);
  if (call.name == "lgamma" || call.name == "digamma" || call.name == "polygamma")
    taint_close_poles(call);
  if (normalises_single_values(call)) call.taint_results({Rule::Instability});
  if (call.traits.arithmetic == Arithmetic::Matching &&
      std::ranges::any_of(call.operands, &Operand::is_jittered)) {
    call.taint_results({Rule::Instability});
  }
}

void taint_ties(KernelCall& call, std::mt19937_64& random) {
  if (call.results.size() == 1 && !call.name.starts_with("arg")) return;
  Ensemble& indices = call.results.back();
  const Numbers values = numbers_of(call.operands.front().eager.data);
  std::vector<double> sorted;
  for (const Number value : values) {
    if (!std::isnan(value.real())) sorted.push_back(value.real());
  }
  if (values.size() - sorted.size() > 1) return indices.taint_all({Rule::Tie});
  std::ranges::sort(sorted);
  if (std::ranges::adjacent_find(sorted) == sorted.end()) return;

  // Ranks keep the order of the values, and a random fraction breaks each tie.
  const Numbers expected = numbers_of(indices.eager.data);
  Numbers ranks = values;
  // A fractional pooling's samples must be as wide as the ranks.
  const Numbers samples = numbers_of(call.operands.back().eager.data);
  Arguments arguments(call.operands.size(), &samples);
  arguments.front() = &ranks;
  for (std::size_t run = 1; run < run_count; ++run) {
    for (std::size_t index = 0; index < values.size(); ++index) {
      if (std::isnan(values[index].real())) continue;
      const auto rank = std::ranges::lower_bound(sorted, values[index].real()) - sorted.begin();
      ranks[index] = static_cast<double>(rank) + static_cast<double>(random() >> 40) * 0x1p-25;
    }
    const auto broken = call.evaluate(arguments);
    if (!broken) return indices.taint_all({Rule::Tie});
    for (std::size_t index = 0; index < indices.size(); ++index) {
      if (broken->back()[index] != expected[index]) indices.tainted[index] |= {Rule::Tie};
    }
  }
}

void taint_wrapped_products(KernelCall& call) {
  if (!call.in_backward || call.name != "mul" || !call.traits.elementwise()) return;
  Ensemble& result = call.results.front();
  if (!is_integer(result.dtype())) return;
  for (std::size_t index = 0; index < result.size(); ++index) {
    double product = 1;
    for (const Operand& operand : call.operands) {
      product *= operand.eager.data.get(operand.positions[index]).to_double();
    }
    if (!is_in_range_of(result.dtype(), product)) result.tainted[index] |= {Rule::Range};
  }
}

void taint_unstable_results(KernelCall& call) {
  const bool finite_only = needs_finite_values(call);
  const bool from_finite = !call.traits.elementwise() && has_finite_operands(call);
  const bool nan_is_overflow = squares_overflow(call);
  for (Ensemble& result : call.results) {
    if (result.runs.empty()) continue;
    for (std::size_t index = 0; index < result.size(); ++index) {
      const Number clean = result.clean()[index];
      const bool overflow =
          std::isinf(clean.real()) && rounds(call.traits.arithmetic) &&
          (call.traits.elementwise() ? element_overflows(call, index) : from_finite);
      Taint& taint = result.tainted[index];
      if (overflow || (nan_is_overflow && std::isnan(clean.real()))) taint |= {Rule::Range};
      if (finite_only && !is_finite(clean)) taint |= {Rule::Formula};
      if (result.spread(index) > std::max(magnitude(clean), 1.0) / 4) taint |= {Rule::Instability};
    }
  }
}

void taint_kinks(KernelCall& call) {
  // These read one triangle, and their gradients hold only for steps that keep a matrix Hermitian.
  if (call.name.find("cholesky") != std::string_view::npos || call.name == "_linalg_eigh") {
    return call.taint_results({Rule::Undefined});
  }
  for (Ensemble& result : call.results) {
    if (result.runs.empty()) continue;
    for (std::size_t index = 0; index < result.size(); ++index) {
      const auto at = [&](std::size_t run) { return result.runs[run][index]; };
      const auto odd = [&](std::size_t run) { return at(run) - at(run + 1); };
      const auto even = [&](std::size_t run) { return at(run) + at(run + 1) - 2.0 * at(0); };
      // At four times the step, a smooth function's odd part is 4 times as large and its even 16.
      const double misfit =
          std::max(distance(odd(5), 4.0 * odd(1)), distance(even(5), 16.0 * even(1)));
      const double size = distance(at(0), 0);
      const bool smooth = misfit <= 1e-5 * magnitude(odd(5)) + 1e-13 * std::max(size, 1.0);
      if (call.in_backward ? size > 1e8 : size > 1e4 || !smooth) {
        result.tainted[index] |= {Rule::Instability};
      }
    }
  }
}

void taint_where_eager_strays(KernelCall& call) {
  for (Ensemble& result : call.results) {
    if (result.runs.empty()) continue;
    const Precision precision = precision_of(result.dtype());
    const Numbers eager = numbers_of(result.eager.data);
    for (std::size_t index = 0; index < result.size(); ++index) {
      const Number clean = result.clean()[index];
      if (result.tainted[index] ||
          distance(eager[index], clean) <= tolerance(clean, result.spread(index), precision)) {
        continue;
      }
      result.tainted[index] = {Rule::Eager};
      // The other elements of such a kernel share its steps, and may fit by luck.
      if (!call.traits.elementwise() && rounds(call.traits.arithmetic) && is_finite(eager[index])) {
        result.taint_all({Rule::Eager});
      }
    }
  }
}

}  // namespace conformance::envelope
