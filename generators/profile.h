#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "generators/choices.h"
#include "program/catalogue.h"

namespace conformance {

/// A probability that a profile sets. profiles/base.toml says what each is the probability of.
enum class Chance {
  Backward,
  Inference,
  InferenceMode,
  Autocast,
  SpecialValues,
  Invalid,
  Repeat,
  Resize,
  Dynamic,
  Fullgraph,
  DeclaredSwitches,
  Pattern,
  Sample,
  VaryArgument,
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
  MutatingOp,
  Vmap,
  Derivative,
  InnerBackward,
  Idiom,
  SameOperator,
  FromInput,
  InPlace,
  Out,
  ResizedOut,
  WriteToView,
  Keyword,
  ExtraReturn,
  Loss,
  ReturnView,
  ShowZeroSign,
  Literal,
  LiteralLeft,
  ComplexLiteral,
  NeutralLiteral,
  ExtremeLiteral,
  ScalarArgument,
  TensorNumber,
  SameOperand,
  Constant,
  DerivedOperand,
  MixedDType,
  Broadcast,
  ZeroDim,
  Empty,
  UnitSize,
  VectorSize,
  LargeSize,
  HugeSize,
  Layout,
  ConjBit,
  NegBit,
  RoundValues,
  SmallValues,
  RequiresGrad,
  State,
  MarkSize,
  Overlap,
  MutateBeforeBackward,
  SwitchGradMode,
};

constexpr auto enum_names(Chance /*tag*/) {
  return std::array{
      "backward",
      "inference",
      "inference_mode",
      "autocast",
      "special_values",
      "invalid",
      "repeat",
      "resize",
      "dynamic",
      "fullgraph",
      "declared_switches",
      "pattern",
      "sample",
      "vary_argument",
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
      "mutating_op",
      "vmap",
      "derivative",
      "inner_backward",
      "idiom",
      "same_operator",
      "from_input",
      "in_place",
      "out",
      "resized_out",
      "write_to_view",
      "keyword",
      "extra_return",
      "loss",
      "return_view",
      "show_zero_sign",
      "literal",
      "literal_left",
      "complex_literal",
      "neutral_literal",
      "extreme_literal",
      "scalar_argument",
      "tensor_number",
      "same_operand",
      "constant",
      "derived_operand",
      "mixed_dtype",
      "broadcast",
      "zero_dim",
      "empty",
      "unit_size",
      "vector_size",
      "large_size",
      "huge_size",
      "layout",
      "conj_bit",
      "neg_bit",
      "round_values",
      "small_values",
      "requires_grad",
      "state",
      "mark_size",
      "overlap",
      "mutate_before_backward",
      "switch_grad_mode",
  };
}

inline constexpr std::size_t chance_count = enum_names(Chance{}).size();

/// The programs on which a compiler's switch can make a difference.
enum class Relevance {
  Any,
  Complex,
  Backward,
  InnerBackward,
  Inference,
  Large,
  SeveralCalls,
  Transform
};

constexpr auto enum_names(Relevance /*tag*/) {
  return std::array{"any",       "complex", "backward",      "inner_backward",
                    "inference", "large",   "several_calls", "transform"};
}

struct SwitchRule {
  std::string name;
  std::vector<std::string> values;
  double chance = 0;
  Relevance relevance = Relevance::Any;
};

/// Settings to lay over others. What a profile leaves alone is unset or empty.
struct Profile {
  struct Ingredient;

  std::array<std::optional<double>, chance_count> chances;
  Weighted<const Operator*> operators;
  Weighted<DType> dtypes;
  Weighted<int> statements;
  std::optional<std::vector<SwitchRule>> switches;
  /// Profiles that some cases lay over this one.
  std::vector<Ingredient> mix;
};

struct Profile::Ingredient {
  Profile profile;
  double chance = 0;
};

/// Reads a shipped profile or a file, laid over those that it extends, so that everything is set.
/// Throws UserError, naming the file and the line.
Profile load_profile(const std::string& name);

/// The names of the shipped profiles, in order.
std::vector<std::string> shipped_profiles();

/// What an operator's name, `@GROUP`, `@all`, `@common` or `@derived` stands for. Throws UserError.
std::vector<const Operator*> operators_named(std::string_view name);
/// Likewise a dtype's name or `@CATEGORY`.
std::vector<DType> dtypes_named(std::string_view name);

}  // namespace conformance
