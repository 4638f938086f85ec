#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <variant>

#include "backends/compiler/frontend/variant.h"
#include "backends/compiler/ir/builder.h"
#include "backends/compiler/pipeline.h"
#include "program/flow/machine.h"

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

/// Changes the modes that a statement is traced in. `has_resumed` once the graph has been broken.
struct ModeFault {
  void (*rule)(Modes& modes, bool has_resumed) = nullptr;
};

/// Changes a tensor that is carried across a break.
struct ResumeFault {
  frontend::Tensor (*rule)(frontend::Tensor carried) = nullptr;
};

/// Changes what a traced call does besides its plan.
struct EffectFault {
  void (*rule)(frontend::Variant& variant) = nullptr;
};

/// A realistic bug that can be switched on, to measure how soon the fuzzer finds it.
struct Fault {
  std::string_view name;
  std::string_view description;
  std::variant<GraphFault, PlanFault, ModeFault, ResumeFault, EffectFault> change;
};

std::span<const Fault> faults();

/// Whether the backward is to read the forward's memory as it then is, with no check of versions.
bool reads_live_memory(const Fault* fault);

void plant(const Fault& fault, Stage stage, Phase phase, Graph& graph);
void plant(const Fault& fault, frontend::Action& action);
void plant(const Fault& fault, Modes& modes, bool has_resumed);
void plant(const Fault& fault, frontend::Tensor& carried);
void plant(const Fault& fault, frontend::Variant& variant);

}  // namespace conformance::compiler
