#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "backends/compiler/frontend/tape.h"

namespace conformance::compiler::frontend {

/// The backward for one choice of cotangents.
struct BackwardVariant {
  /// Whether each output has one.
  std::vector<bool> given;
  Plan plan;
  /// The slot of each gradient, by the slot of its leaf.
  std::map<Slot, Slot> gradients;
};

/// A function as compiled for the calls that pass its plan's guards.
struct Variant {
  Builder builder;
  Plan plan;
  std::vector<Slot> outputs;
  /// For each argument that has been resized, where it is with its new sizes.
  std::map<Slot, Slot> resized;
  /// Where the numbers are that the function sets state to.
  std::map<std::string, Slot> state;
  /// The grad mode after the call, if it is another than before.
  std::optional<bool> leaves_grad_enabled;
  /// It was traced past the limit, for one call, and its graphs run on the interpreter.
  bool is_interpreted = false;
  /// By the position of a branch in the plan: the variant that takes the other way there, and whose
  /// plan is the same until then.
  std::map<std::size_t, std::shared_ptr<Variant>> continuations;
  Tape tape;
  /// The forward values that the backward reads.
  Places saved;
  /// The arguments and results that eager would have saved.
  std::set<Slot> watched;
  /// Those of them that the backward reads in borrowed memory.
  std::set<Slot> borrowed;
  std::vector<BackwardVariant> backwards;
};

/// What is the same for all the variants of a function.
struct Source {
  Function function;
  /// The parameters and state that it reads, in the order of their slots.
  std::vector<std::string> arguments;
  Options options;
  Variation variation;
  GraphCache graphs;
};

}  // namespace conformance::compiler::frontend
