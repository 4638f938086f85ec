#pragma once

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
  /// The argument or result through which the caller can write to it.
  std::optional<Slot> exposed;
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

}  // namespace conformance::compiler::frontend
