#include "program/flow/writes.h"

#include <algorithm>
#include <ranges>

#include "program/catalogue.h"
#include "program/flow/combinator.h"
#include "program/flow/construct.h"
#include "program/running_statistics.h"

namespace conformance {
namespace {

/// The variables that an operator writes to, or that its results may be views of.
std::vector<std::string> targets_of(const Statement& statement) {
  const Argument* out = statement.keyword("out");
  if (!out && statement.arguments.empty()) return {};
  return operands({.arguments = {out ? *out : statement.arguments.front()}});
}

}  // namespace

std::vector<std::string> written_variables(const Statement& statement) {
  if (!statement.is_operator() || !mutates(statement)) return {};
  if (auto statistics = updated_statistics(statement); !statistics.empty()) return statistics;
  return targets_of(statement);
}

bool may_return_operand(const Operator* row) {
  return row == nullptr || row->group == Group::View || row->family == Family::Einsum ||
         row->family == Family::Sampled ||
         (row->group == Group::Conversion && row->name != "clone");
}

std::set<std::string> written_by(const Statement& definition) {
  if (!mutates(definition)) return {};
  std::vector<std::string> outer = captures_of(definition);
  std::ranges::copy(parameters_of(definition), std::back_inserter(outer));
  std::set<std::string> written;
  for (const Statement& statement : definition.blocks[0] | std::views::reverse) {
    if (construct_of(statement) == Construct::Return) continue;
    // Control flow can bring any tensor to a write.
    if (!statement.is_operator()) return {outer.begin(), outer.end()};
    const bool is_viewed = std::ranges::any_of(
        statement.results, [&](const std::string& name) { return written.contains(name); });
    std::ranges::copy(written_variables(statement), std::inserter(written, written.end()));
    if (is_viewed && may_return_operand(find_operator(statement.op))) {
      std::ranges::copy(targets_of(statement), std::inserter(written, written.end()));
    }
  }
  std::erase_if(outer, [&](const std::string& name) { return !written.contains(name); });
  return {outer.begin(), outer.end()};
}

}  // namespace conformance
