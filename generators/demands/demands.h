#pragma once

#include <array>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "program/program.h"
#include "program/trace.h"

namespace conformance {

/// Something other than an operator or a dtype that a compiler may lack. One that needs a `Promise`
/// has that promise's name.
enum class Facility {
  Literals,
  Keywords,
  Broadcasting,
  MixedDTypes,
  ZeroDim,
  Empty,
  Large,
  InPlace,
  Out,
  InputWrites,
  InputViews,
  LazyBits,
  NumberArguments,
  State,
  Gradients,
  Errors,
  RepeatedCalls,
  DynamicSizes,
  OtherSteps,
  OverlappingInputs,
  ControlFlow,
  Cond,
  WhileLoop,
  Scan,
  AssociativeScan,
  Map,
  FlexAttention,
  Checkpoint,
  AutogradFunction,
  CustomOp,
  Vmap,
  Derivative,
  InnerBackward,
  Aliases,
  Strides,
};

constexpr auto enum_names(Facility /*tag*/) {
  return std::array{"literals",
                    "keywords",
                    "broadcasting",
                    "mixed_dtypes",
                    "zero_dim",
                    "empty_tensors",
                    "large_tensors",
                    "in_place",
                    "out",
                    "input_writes",
                    "input_views",
                    "lazy_bits",
                    "number_arguments",
                    "state",
                    "gradients",
                    "errors",
                    "repeated_calls",
                    "dynamic_sizes",
                    "other_steps",
                    "overlapping_inputs",
                    "control_flow",
                    "cond",
                    "while_loop",
                    "scan",
                    "associative_scan",
                    "map",
                    "flex_attention",
                    "checkpoint",
                    "autograd_function",
                    "custom_op",
                    "vmap",
                    "derivative",
                    "inner_backward",
                    "aliases",
                    "strides"};
}

/// What a program asks of a compiler, as names: of facilities, dtypes and operators, and of forms
/// of an operator, such as `sin(int)` and `add(alpha=)`. No two kinds have a name in common.
using Demands = std::set<std::string, std::less<>>;

/// The name of the first demand that is in both.
std::optional<std::string> first_common(const Demands& left, const Demands& right);

/// One name for all the ways to write an operator, in the catalogue or not: `add` for `torch.add`,
/// `add_` and `aten.add.Tensor`.
std::string plain_operator(std::string_view text);

/// Gives a variable's tensor, or null if it is none or is unknown.
using TensorOf = std::function<const DenseTensor*(const std::string&)>;

/// Those of an operator's statement, apart from dtypes.
Demands demands_of(const Statement& statement, const TensorOf& tensor_of);
/// Those that show without running the program: all promises and operators among them.
Demands demands_of(const Program& program);
Demands demands_of(const Program& program, const Trace& trace);

}  // namespace conformance
