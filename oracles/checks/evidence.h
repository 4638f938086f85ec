#pragma once

#include <span>
#include <string>
#include <vector>

#include "oracles/envelope/envelope.h"
#include "program/judgement.h"
#include "program/program.h"

namespace conformance::checks {

/// What eager and the compiler observed under one name. Either may have nothing.
struct Pair {
  std::size_t step = 0;
  /// The place of `eager` in its step's record.
  std::size_t position = 0;
  const Observation* eager = nullptr;
  const Observation* compiled = nullptr;

  const Observation& either() const { return eager ? *eager : *compiled; }
  /// Such as "output 0" or "the gradient of x".
  std::string subject() const;
};

/// All that the checks look at.
struct Evidence {
  const Program& program;
  /// The steps that can be compared, equally many on both sides.
  std::span<const StepRecord> eager;
  std::span<const StepRecord> compiled;
  envelope::Envelope& envelope;
  std::vector<Pair> pairs;
  /// Whether the compiler differentiates by eager's formulas, and so shares their mistakes.
  bool shares_formulas = false;
};

/// Pairs up the observations of the steps at which neither side raised.
std::vector<Pair> pair_observations(std::span<const StepRecord> eager,
                                    std::span<const StepRecord> compiled);

/// The program up to the call that `backward` differentiates, and then that step.
Program with_prompt_backward(Program program, const Backward& backward);

std::string text_of(const Scalar& value);

/// A mismatch in the pair, whose `detail` follows the pair's subject.
Judgement mismatch(Check check, const Pair& pair, const std::string& detail);

}  // namespace conformance::checks
