#include "backends/compiler/frontend/plan.h"

#include <algorithm>

#include <fmt/format.h>

#include "backends/compiler/faults.h"
#include "backends/compiler/frontend/explain.h"

namespace conformance::compiler::frontend {

std::size_t advance(const Plan& plan, std::size_t start, Frame& frame) {
  while (start < plan.size() && plan[start].run(frame)) ++start;
  return start;
}

bool replay(const Plan& plan, Frame& frame) {
  Frame attempt = frame;
  if (advance(plan, 0, attempt) < plan.size()) return false;
  frame = std::move(attempt);
  return true;
}

std::shared_ptr<const Executable> GraphCache::compile(Graph graph, Phase phase,
                                                      const Options& options) {
  const auto found = std::ranges::find_if(
      entries_, [&](const Entry& entry) { return entry.phase == phase && entry.graph == graph; });
  if (found != entries_.end()) return found->executable;
  std::shared_ptr<const Executable> executable = compile_graph(graph, phase, options);
  return entries_.emplace_back(std::move(graph), phase, std::move(executable)).executable;
}

std::shared_ptr<const Executable> Recording::compile(Graph graph) const {
  if (graphs_ != nullptr) return graphs_->compile(std::move(graph), phase_, options_);
  Options interpreting = options_;
  interpreting.interpret = Stage::Final;
  return compile_graph(std::move(graph), phase_, interpreting);
}

bool Recording::append(Action action) {
  if (options_.fault != nullptr) plant(*options_.fault, action);
  plan_.push_back(std::move(action));
  return plan_.back().run(frame_);
}

Slot Recording::define(std::string_view description, std::function<Datum(const Frame&)> make) {
  const Slot slot = next_slot();
  append({ActionKind::Define, fmt::format("${} = {}", slot, description),
          [make = std::move(make)](Frame& frame) {
            frame.slots.push_back(make(frame));
            return true;
          }});
  return slot;
}

Plan Recording::finish() {
  if (options_.emit == name_of(Stage::Explain)) options_.print(explain(plan_, phase_));
  if (options_.emit == name_of(Stage::Plan)) {
    std::string text = fmt::format("; {}\n", phase_);
    for (const Action& action : plan_) {
      text += fmt::format("{} {}\n", name_of(action.kind), action.description);
    }
    options_.print(text + '\n');
  }
  return std::move(plan_);
}

}  // namespace conformance::compiler::frontend
