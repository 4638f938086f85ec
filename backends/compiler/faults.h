#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <variant>

#include "backends/compiler/frontend/plan.h"
#include "backends/compiler/ir/builder.h"
#include "backends/compiler/pipeline.h"

namespace conformance::compiler {

/// Rewrites each node of the graphs that reach a stage.
struct GraphFault {
  Stage stage = Stage::Primitives;
  Value (*rule)(Value node) = nullptr;
  /// Both phases, unless set.
  std::optional<Phase> phase;
};

/// Leaves out every action of one kind.
struct PlanFault {
  frontend::ActionKind omitted = frontend::ActionKind::WriteBack;
};

/// A realistic bug that can be switched on, to measure how soon the fuzzer finds it.
struct Fault {
  std::string_view name;
  std::string_view description;
  std::variant<GraphFault, PlanFault> change;
};

std::span<const Fault> faults();

void plant(const Fault& fault, Stage stage, Phase phase, Graph& graph);
void plant(const Fault& fault, frontend::Action& action);

}  // namespace conformance::compiler
