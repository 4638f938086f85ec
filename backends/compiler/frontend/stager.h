#pragma once

#include <map>
#include <string>
#include <vector>

#include "backends/compiler/frontend/guards.h"
#include "backends/compiler/ir/builder.h"

namespace conformance::compiler::frontend {

/// Where a node's value is in memory.
struct Place {
  Slot slot = 0;
  Sizes strides;
};

using Places = std::map<NodeId, Place>;

/// A value to put in new memory.
struct Request {
  Value value;
  Sizes strides;
};

/// Moves values between the traced graph and the frame. All of a call, its backward included, is
/// traced into one builder; each launch compiles the part of it that is not yet in memory.
class Stager {
 public:
  Stager(Recording& recording, Builder& builder, Lessons& lessons, Places places = {})
      : recording_(recording), builder_(builder), lessons_(lessons), places_(std::move(places)) {}

  Builder& builder() const { return builder_; }
  const Places& places() const { return places_; }

  /// The values that the array in `slot` shows. Each call makes a new input.
  Value load(Slot slot, const Layout& layout);
  /// A 0-dim value of the widest dtype of the number's kind.
  Value load(const Number& number);
  Value load(const DenseTensor& constant);

  /// Where the frame has the number.
  Slot slot_of(const Number& number);

  /// Defines another array on the memory of the one in `slot`.
  Slot view(Slot slot, const Layout& layout, bool requires_grad = false);

  /// Compiles and runs a graph, and returns the slot of the first result. The others follow it.
  Slot launch(const std::vector<Request>& requests);

  /// Raises ProgramError if any element of `failed` is true. The test rides with the next launch.
  void check(Value failed, const std::string& message);

 private:
  Graph extract(const std::vector<Request>& requests, std::vector<Slot>& inputs) const;
  Slot launch_graph(const std::vector<Request>& requests);

  Recording& recording_;
  Builder& builder_;
  Lessons& lessons_;
  Places places_;
  /// 0-dim: whether any check since the last launch failed.
  Value failed_;
};

/// Conjugates and negates as the layout's conj and neg bits say. That turns the values in memory
/// into those that a tensor shows, and back.
Value apply_bits(Value value, const Layout& layout);

}  // namespace conformance::compiler::frontend
