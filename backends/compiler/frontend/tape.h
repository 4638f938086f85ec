#pragma once

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "backends/compiler/frontend/tensor.h"

namespace conformance::compiler::frontend {

/// A storage as it was at some statement.
struct Snapshot {
  /// Valid only while tracing, at whose end it is turned into the two fields below.
  const Storage* storage = nullptr;
  int version = 0;
  /// Whether a later statement wrote to it.
  bool overwritten = false;
  /// The argument through which the caller can write to it.
  std::optional<Slot> argument;
};

/// A statement that the fallback ran.
struct Break {
  /// A position in `Frame::eager_backwards`.
  int index = 0;
  /// The nodes from here on came after it.
  NodeId first_node = 0;
  /// Null for those that do not require a gradient.
  Values operands;
  std::vector<std::optional<HistoryId>> operand_histories;
  Values results;
  std::vector<std::optional<HistoryId>> result_histories;
  /// Of each operand, then each result.
  std::vector<Snapshot> snapshots;
};

/// An argument that requires a gradient.
struct Leaf {
  Slot slot = 0;
  Value value;
  /// Those of its gradient.
  Sizes strides;
};

/// A node of the graph that eager autograd would build. Gradients are computed from primitives;
/// these tell which gradients exist, and which writes make the backward raise.
struct History {
  /// They come earlier on the tape.
  std::vector<HistoryId> parents;
  /// The tensors that eager saves.
  std::vector<Snapshot> saved;
  std::optional<Leaf> leaf;
  std::optional<Break> eager;
};

struct TapedOutput {
  Value value;
  std::optional<HistoryId> history;
};

/// What the forward leaves for its backward.
struct Tape {
  std::vector<History> histories;
  std::vector<TapedOutput> outputs;
  /// The nodes before this one are the forward's.
  NodeId forward_end = 0;

  HistoryId add(History history) {
    histories.push_back(std::move(history));
    return static_cast<HistoryId>(histories.size()) - 1;
  }
};

inline Snapshot snapshot_of(Tensor tensor) { return {tensor->storage, tensor->storage->version}; }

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
