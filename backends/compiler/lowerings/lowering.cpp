#include "backends/compiler/lowerings/lowering.h"

#include <algorithm>
#include <map>
#include <string>

#include "program/overloaded.h"

namespace conformance::compiler::frontend {
namespace {

std::string aten_name(std::string_view name) {
  std::string text(name);
  std::ranges::replace(text, '.', '_');
  return text;
}

}  // namespace

const Lowering* find_lowering(std::string_view name) {
  static const auto by_name = [] {
    std::map<std::string, const Lowering*> rows;
    for (const std::span<const Lowering> table :
         {arithmetic_lowerings(), elementary_lowerings(), comparison_lowerings(),
          creation_lowerings(), view_lowerings(), movement_lowerings(), indexing_lowerings(),
          reduction_lowerings(), product_lowerings(), einsum_lowerings(), fourier_lowerings(),
          neural_lowerings()}) {
      for (const Lowering& row : table) rows.emplace(aten_name(row.name), &row);
    }
    return rows;
  }();
  const auto found = by_name.find(aten_name(name));
  return found == by_name.end() ? nullptr : found->second;
}

Tensors apply(const Lowering& lowering, Call& call) {
  return std::visit(Overloaded{[&](Tensor (*one)(Call&)) { return Tensors{one(call)}; },
                               [&](Tensors (*several)(Call&)) { return several(call); }},
                    lowering.function);
}

}  // namespace conformance::compiler::frontend
