#include <algorithm>

#include "backends/compiler/loops/passes.h"

namespace conformance::compiler::loops {
namespace {

/// Whether both are lone accesses of one kind, and `high` is for the element after `low`'s.
template <typename Access>
bool are_adjacent(const Statement& low, const Statement& high) {
  const auto is_lone = [](const Statement& statement) {
    return statement.results.size() + statement.operands.size() == 1;
  };
  const auto* first = std::get_if<Access>(&low.operation);
  const auto* second = std::get_if<Access>(&high.operation);
  if (!first || !second || first->buffer != second->buffer || !is_lone(low) || !is_lone(high)) {
    return false;
  }
  if constexpr (std::is_same_v<Access, Store>) {
    if (first->add || second->add) return false;
  }
  // With a stride of one, neighbours are better served by two overlapping vectors.
  return first->offset.constant + 1 == second->offset.constant &&
         first->offset.strides == second->offset.strides &&
         first->offset.terms == second->offset.terms &&
         std::ranges::count(first->offset.strides, Size(1)) == 0;
}

/// A pair of loads takes the place of the earlier one, and a pair of stores that of the later.
template <typename Access>
void pair_in(std::vector<Statement>& statements) {
  std::vector<Statement*> accesses;
  for (Statement& statement : statements) {
    if (std::holds_alternative<Access>(statement.operation)) accesses.push_back(&statement);
  }
  constexpr bool is_load = std::is_same_v<Access, Load>;
  constexpr auto registers = is_load ? &Statement::results : &Statement::operands;
  for (Statement* low : accesses) {
    const auto high = std::ranges::find_if(
        accesses, [&](const Statement* other) { return are_adjacent<Access>(*low, *other); });
    if (high == accesses.end()) continue;
    (low->*registers).push_back(((*high)->*registers).front());
    ((*high)->*registers).clear();
    if ((low < *high) != is_load) std::swap(*low, **high);
  }
  std::erase_if(statements, [](const Statement& statement) {
    return statement.results.empty() && statement.operands.empty();
  });
}

}  // namespace

void pair_accesses(Kernel& kernel) {
  for (Section& section : kernel.sections) {
    pair_in<Load>(section.statements);
    pair_in<Store>(section.statements);
  }
}

}  // namespace conformance::compiler::loops
