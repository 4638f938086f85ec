#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "program/execution.h"

namespace conformance {

enum class Verdict { Pass, Mismatch, Crash, Timeout, Unsupported, Inconclusive, Invalid };

constexpr auto enum_names(Verdict /*tag*/) {
  return std::array{"pass",        "mismatch",     "crash",  "timeout",
                    "unsupported", "inconclusive", "invalid"};
}

/// Whether the verdict counts against the compiler.
constexpr bool is_failure(Verdict verdict) {
  return verdict == Verdict::Mismatch || verdict == Verdict::Crash || verdict == Verdict::Timeout;
}

/// What a mismatch is about, in falling order of severity.
enum class Check {
  Value,
  Gradient,
  MutatedInput,
  DType,
  Shape,
  RepeatedDraws,
  BackwardMask,
  RequiresGrad,
  Alias,
  SharedOutputs,
  LostError,
  Strides,
};

constexpr auto enum_names(Check /*tag*/) {
  return std::array{"value", "gradient",       "mutated input", "dtype",
                    "shape", "repeated draws", "backward mask", "requires grad",
                    "alias", "shared outputs", "lost error",    "strides"};
}

/// An element that lies outside its bound.
struct WrongElement {
  /// Row-major.
  std::int64_t position = 0;
  Scalar eager;
  Scalar compiled;
  /// The result of the program run in double precision.
  Scalar precise;
  /// How far from `precise` a correct result may lie. Eager's does.
  double tolerance = 0;

  friend bool operator==(const WrongElement&, const WrongElement&) = default;
};

/// One output of one call.
struct OutputOfStep {
  std::size_t step = 0;
  std::string name;

  friend bool operator==(const OutputOfStep&, const OutputOfStep&) = default;
};

/// The most severe difference between a compiler and the reference.
struct Discrepancy {
  Check check = Check::Value;
  /// The observation that differs. A lost error has none.
  Role role = Role::Output;
  std::string name;
  /// For checks of values: the worst few elements, worst first, and how many are wrong in all.
  /// A gradient that only one side gives has none.
  std::vector<WrongElement> elements;
  std::int64_t wrong_count = 0;
  /// For aliasing and shared outputs: memory is shared where eager's output has its own.
  bool misses_copy = false;
  /// For a check that relates the observation to an earlier output: that output.
  std::optional<OutputOfStep> other;
  /// For draws that repeat within one output: the axis along which they do.
  std::optional<std::int64_t> axis;
  /// For a gradient without elements: it is eager that has none.
  bool is_surplus = false;

  friend bool operator==(const Discrepancy&, const Discrepancy&) = default;
};

/// How much of one result was compared.
struct JudgedShare {
  std::size_t step = 0;
  Role role = Role::Output;
  std::string name;
  /// Of its elements, from 0 to 1.
  double share = 1;

  friend bool operator==(const JudgedShare&, const JudgedShare&) = default;
};

struct Judgement {
  Verdict verdict = Verdict::Pass;
  /// One line for people: what differs, or why nothing could be judged.
  std::string detail;
  /// The step at fault, where it is known.
  std::optional<std::size_t> step;
  /// Set for a mismatch.
  std::optional<Discrepancy> discrepancy;
  /// Set for a crash, and for an invalid program.
  std::optional<Failure> failure;
  /// For `inconclusive`: why, in a few words that all cases with that cause share.
  std::string reason;
  /// The target's own eager run is not the reference's, so its worker may have been spoilt.
  bool eager_differs = false;
  /// The program draws random numbers, so a reproducer must seed them.
  bool draws = false;
  /// For a program that did not fail: each output, gradient and written input.
  std::vector<JudgedShare> judged;

  friend bool operator==(const Judgement&, const Judgement&) = default;
};

/// Its detail is the reason, and then the particulars if there are any.
inline Judgement inconclusive(const std::string& reason, const std::string& particulars = "",
                              std::optional<std::size_t> step = std::nullopt) {
  return {.verdict = Verdict::Inconclusive,
          .detail = particulars.empty() ? reason : reason + ": " + particulars,
          .step = step,
          .reason = reason};
}

}  // namespace conformance
