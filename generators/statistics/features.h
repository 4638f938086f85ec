#pragma once

#include <array>
#include <map>
#include <string>

#include "program/catalogue.h"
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
  ControlFlow,
};

constexpr auto enum_names(Feature /*tag*/) {
  return std::array{"valid",           "all_statements_checked",
                    "complex_value",   "scalar_literal",
                    "complex_literal", "backward",
                    "scalar_argument", "state",
                    "mutation",        "overlapping_inputs",
                    "unusual_layout",  "special_values",
                    "repeated_calls",  "expected_error",
                    "compile_options", "control_flow"};
}

/// Read from the program and its eager run alone, not from what the generator meant to make.
EnumSet<Feature> features_of(const Program& program, const Trace& trace);

}  // namespace conformance
