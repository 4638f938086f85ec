#include <algorithm>
#include <string>

#include <fmt/ranges.h>

#include "backends/compiler/lowerings/lowering.h"

namespace conformance::compiler::frontend {
namespace {

/// What the operator takes at one position of its lists.
std::vector<Item> items_at(const Call& call, std::size_t position) {
  const std::size_t count = call.tensors("self").size();
  std::vector<Item> items;
  for (const std::string_view name : {"self", "other", "third", "value", "alpha"}) {
    if (!call.has(name)) continue;
    const auto* list = call.get_if<Argument::List>(name);
    require(list == nullptr || list->size() == count, "its lists differ in length");
    lower_only_if(!call.is_tensor(name), "one tensor serves a whole list");
    const Item item = list != nullptr ? (*list)[position] : call.argument(name);
    items.push_back(name == "value" || name == "alpha" ? named(name, item) : item);
  }
  return items;
}

/// Applies the operator that is named after `_foreach_` at each position.
Tensors lower_foreach(Call& call) {
  std::string op(call.name().substr(std::string_view("_foreach_").size()));
  const bool in_place = op.ends_with('_');
  if (in_place) op.pop_back();
  if (op == "norm") op = "linalg.vector_norm";
  const std::size_t count = call.tensors("self").size();
  require(count > 0, "it needs tensors");
  Tensors results;
  for (std::size_t position = 0; position < count; ++position) {
    results.push_back(call.all(op, items_at(call, position)).front());
  }
  call.shares_node = true;
  if (!in_place) return results;
  // The writes come only now, as a lowering that declines must have made none.
  lower_only_if(!call.is_recorded(), "it writes what needs a gradient");
  for (std::size_t position = 0; position < count; ++position) {
    results[position] = call.all(op + '_', items_at(call, position)).front();
  }
  return results;
}

constexpr std::string_view unary = "self";
constexpr std::string_view binary = "self other * alpha";
constexpr std::string_view ternary = "self other third value";

constexpr Lowering table[] = {
    {"_foreach_add", binary, lower_foreach, composite},
    {"_foreach_add_", binary, lower_foreach, composite},
    {"_foreach_sub", binary, lower_foreach, composite},
    {"_foreach_sub_", binary, lower_foreach, composite},
    {"_foreach_mul", binary, lower_foreach, composite},
    {"_foreach_mul_", binary, lower_foreach, composite},
    {"_foreach_div", binary, lower_foreach, composite},
    {"_foreach_div_", binary, lower_foreach, composite},
    {"_foreach_maximum", binary, lower_foreach, composite},
    {"_foreach_maximum_", binary, lower_foreach, composite},
    {"_foreach_minimum", binary, lower_foreach, composite},
    {"_foreach_minimum_", binary, lower_foreach, composite},
    {"_foreach_clamp_min", binary, lower_foreach, composite},
    {"_foreach_clamp_min_", binary, lower_foreach, composite},
    {"_foreach_clamp_max", binary, lower_foreach, composite},
    {"_foreach_clamp_max_", binary, lower_foreach, composite},
    {"_foreach_addcmul", ternary, lower_foreach, composite},
    {"_foreach_addcmul_", ternary, lower_foreach, composite},
    {"_foreach_addcdiv", ternary, lower_foreach, composite},
    {"_foreach_addcdiv_", ternary, lower_foreach, composite},
    {"_foreach_lerp", ternary, lower_foreach, composite},
    {"_foreach_lerp_", ternary, lower_foreach, composite},
    {"_foreach_neg", unary, lower_foreach, composite},
    {"_foreach_neg_", unary, lower_foreach, composite},
    {"_foreach_abs", unary, lower_foreach, composite},
    {"_foreach_abs_", unary, lower_foreach, composite},
    {"_foreach_sqrt", unary, lower_foreach, composite},
    {"_foreach_sqrt_", unary, lower_foreach, composite},
    {"_foreach_rsqrt", unary, lower_foreach, composite},
    {"_foreach_rsqrt_", unary, lower_foreach, composite},
    {"_foreach_reciprocal", unary, lower_foreach, composite},
    {"_foreach_reciprocal_", unary, lower_foreach, composite},
    {"_foreach_sign", unary, lower_foreach, composite},
    {"_foreach_sign_", unary, lower_foreach, composite},
    {"_foreach_norm", "self other", lower_foreach, composite},
};

}  // namespace

std::span<const Lowering> foreach_lowerings() { return table; }

}  // namespace conformance::compiler::frontend
