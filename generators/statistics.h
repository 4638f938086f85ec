#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "program/json/node.h"
#include "program/program.h"
#include "program/trace.h"

namespace conformance {

/// Something that a program has or lacks.
enum class Feature {
  Valid,
  AllChecked,
  ComplexValue,
  ScalarLiteral,
  ComplexLiteral,
  Backward,
  ScalarArgument,
  State,
  Mutation,
  OverlappingInputs,
  UnusualLayout,
  SpecialValues,
  RepeatedCalls,
  ExpectedError,
  CompileOptions,
};

constexpr auto enum_names(Feature /*tag*/) {
  return std::array{"valid",           "all_statements_checked",
                    "complex_value",   "scalar_literal",
                    "complex_literal", "backward",
                    "scalar_argument", "state",
                    "mutation",        "overlapping_inputs",
                    "unusual_layout",  "special_values",
                    "repeated_calls",  "expected_error",
                    "compile_options"};
}

/// What a set of programs holds: the share with each feature, and operator by dtype coverage.
class Statistics {
 public:
  void add(const Program& program, const Trace& trace);

  /// Between 0 and 1.
  double share(Feature feature) const;
  /// How many statements use the catalogue's operator `name`.
  std::int64_t uses(std::string_view name) const;

  std::string text() const;
  Json json() const;

 private:
  using DTypeCounts = std::array<std::int64_t, all_dtypes.size()>;

  std::int64_t programs_ = 0;
  std::int64_t statements_ = 0;
  std::array<std::int64_t, enum_names(Feature{}).size()> features_{};
  /// By operator, then by the dtype of its first tensor operand, or else of its result.
  std::map<std::string_view, DTypeCounts> coverage_;
};

}  // namespace conformance
