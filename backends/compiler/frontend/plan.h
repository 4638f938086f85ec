#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "backends/compiler/options.h"
#include "backends/compiler/pipeline.h"

/// Tracing runs a call and records what it did as a plan, which later calls replay.
namespace conformance::compiler::frontend {

/// A position in `Frame::slots`. Descriptions write it as `$3`.
using Slot = int;

/// The first argument that is the same tensor as a given one, and the first in the same memory.
struct Aliasing {
  Slot same_tensor = 0;
  Slot same_memory = 0;

  friend bool operator==(const Aliasing&, const Aliasing&) = default;
};

/// Memory that the caller can write to, and its version when the call ended.
struct Watch {
  std::shared_ptr<const Memory> memory;
  std::uint64_t version = 0;

  bool written_since() const { return memory->version() != version; }
};

/// The state of one call. Actions only append to it.
struct Frame {
  /// The arguments come first.
  std::vector<Datum> slots;
  std::vector<Aliasing> aliasing;
  bool grad_enabled = true;
  std::vector<std::int64_t> symbols;
  /// One for each graph break so far.
  std::vector<EagerBackward> eager_backwards;
  /// For each of `Variant::watched`, once the forward has ended.
  std::map<Slot, Watch> watches;

  const Array& array(Slot slot) const { return std::get<Array>(slots[slot]); }
  const Scalar& number(Slot slot) const { return std::get<Scalar>(slots[slot]); }
};

enum class ActionKind {
  Guard,
  GuardAliasing,
  GuardNumber,
  GuardGradMode,
  /// A guard on the way that control flow goes. It leaves the frame as it is.
  Branch,
  /// Marks the end of a graph, and does nothing.
  Break,
  Define,
  Launch,
  Eager,
  Check,
  CheckVersion,
  WriteBack,
};

constexpr auto enum_names(ActionKind /*tag*/) {
  return std::array{"guard",  "guard_aliasing", "guard_number",  "guard_grad_mode",
                    "branch", "break",          "define",        "launch",
                    "eager",  "check",          "check_version", "write_back"};
}

struct Action {
  ActionKind kind = ActionKind::Guard;
  std::string description;
  /// Returns false if the plan does not fit this call.
  std::function<bool(Frame&)> run;
};

/// Only write-backs have an effect outside the frame, and they follow every action that can fail.
/// So a plan can be abandoned at any guard, even one on the result of a graph break.
using Plan = std::vector<Action>;

/// Runs the plan from `start`, and returns the position of the action that fails, or its size.
std::size_t advance(const Plan& plan, std::size_t start, Frame& frame);

/// Runs the plan and returns true, or leaves `frame` as it was and returns false.
bool replay(const Plan& plan, Frame& frame);

/// The graphs that have been compiled for one function. Paths through it have graphs in common, and
/// so do the iterations of a loop.
class GraphCache {
 public:
  std::shared_ptr<const Executable> compile(Graph graph, Phase phase, const Options& options);

 private:
  struct Entry {
    Graph graph;
    Phase phase;
    std::shared_ptr<const Executable> executable;
  };

  std::vector<Entry> entries_;
};

/// A plan in the making. Each action runs as it is added.
class Recording {
 public:
  /// With no cache, graphs are interpreted.
  Recording(const Options& options, GraphCache* graphs, Phase phase, Frame& frame)
      : options_(options), graphs_(graphs), phase_(phase), frame_(frame) {}

  const Options& options() const { return options_; }
  const Frame& frame() const { return frame_; }
  Slot next_slot() const { return static_cast<Slot>(frame_.slots.size()); }

  std::shared_ptr<const Executable> compile(Graph graph) const;

  /// Returns what the action returned.
  bool append(Action action);

  /// Adds an action that fills the next slot.
  Slot define(std::string_view description, std::function<Datum(const Frame&)> make);

  Plan finish();

 private:
  const Options& options_;
  GraphCache* graphs_;
  Phase phase_;
  Frame& frame_;
  Plan plan_;
};

}  // namespace conformance::compiler::frontend
