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
enum class Check { Value, Gradient, MutatedInput, DType, Shape, Alias, LostError, Strides };

constexpr auto enum_names(Check /*tag*/) {
  return std::array{"value", "gradient", "mutated input", "dtype",
                    "shape", "alias",    "lost error",    "strides"};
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

/// The most severe difference between a compiler and the reference.
struct Discrepancy {
  Check check = Check::Value;
  /// The observation that differs. A lost error has none.
  Role role = Role::Output;
  std::string name;
  /// For checks of values: the worst few elements, worst first, and how many are wrong in all.
  /// A gradient that is missing altogether has none.
  std::vector<WrongElement> elements;
  std::int64_t wrong_count = 0;
  /// For aliasing: the output views an input, where eager's is new memory.
  bool misses_copy = false;

  friend bool operator==(const Discrepancy&, const Discrepancy&) = default;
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

  friend bool operator==(const Judgement&, const Judgement&) = default;
};

}  // namespace conformance
