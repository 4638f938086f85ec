#include "backends/compiler/frontend/explain.h"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "backends/compiler/errors.h"

namespace conformance::compiler::frontend {
namespace {

/// What a user calls the action, or nothing if it is of no interest to one.
std::string_view heading(ActionKind kind) {
  switch (kind) {
    case ActionKind::Guard:
    case ActionKind::GuardAliasing:
    case ActionKind::GuardNumber:
    case ActionKind::GuardGradMode:
    case ActionKind::Branch: return "guard";
    case ActionKind::Break: return "break";
    case ActionKind::Launch: return "graph";
    case ActionKind::Eager: return "fallback";
    case ActionKind::Define:
    case ActionKind::Check:
    case ActionKind::CheckVersion:
    case ActionKind::WriteBack: break;
  }
  return {};
}

}  // namespace

std::string describe(const Statement& statement) {
  const std::string_view op = statement.op;
  return fmt::format("{}{}{}({})", fmt::join(statement.results, ", "),
                     statement.results.empty() ? "" : " = ",
                     statement.is_operator() ? op : op.substr(op.find('.') + 1),
                     fmt::join(operands(statement), ", "));
}

void note_break(Recording& recording, const Statement& statement, std::string_view reason) {
  std::string text = fmt::format("at {}: {}", describe(statement), reason);
  if (recording.options().fullgraph) {
    // A campaign counts refusals by their first line.
    throw NotOneGraph(
        fmt::format("fullgraph forbids a break: {}\nat {}", reason, describe(statement)));
  }
  recording.append({ActionKind::Break, std::move(text), [](Frame&) { return true; }});
}

std::string explain(const Plan& plan, Phase phase) {
  std::vector<std::string> counts;
  for (const std::string_view word : {"graph", "break", "fallback", "guard"}) {
    const auto count =
        std::ranges::count(plan, word, [](const Action& action) { return heading(action.kind); });
    counts.push_back(fmt::format("{} {}{}", count, word, count == 1 ? "" : "s"));
  }
  std::string text = fmt::format("{}: {}\n", phase, fmt::join(counts, ", "));
  for (const Action& action : plan) {
    if (heading(action.kind).empty()) continue;
    text += fmt::format("  {:<9}{}\n", heading(action.kind), action.description);
  }
  return text + '\n';
}

}  // namespace conformance::compiler::frontend
