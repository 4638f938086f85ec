#pragma once

#include <array>
#include <span>
#include <string>
#include <vector>

#include "program/program.h"

namespace conformance {

/// PyTorch's ways to run a helper, or to ask autograd. docs/higher-order.md defines them.
enum class Combinator {
  Cond,
  WhileLoop,
  Scan,
  AssociativeScan,
  Map,
  FlexAttention,

  AutogradFunction,
  CustomOp,

  Vmap,
  Grad,
  Vjp,
  Jvp,
  Jacrev,
  Jacfwd,

  Gradients,
};

constexpr auto enum_names(Combinator /*tag*/) {
  return std::array{"cond",
                    "while_loop",
                    "scan",
                    "associative_scan",
                    "map",
                    "flex_attention",
                    "autograd_function",
                    "custom_op",
                    "vmap",
                    "grad",
                    "vjp",
                    "jvp",
                    "jacrev",
                    "jacfwd",
                    "gradients"};
}

/// Between a combinator and a statement of it, with no result named yet.
Combinator combinator_of(const Statement& statement);
Statement make_statement(Combinator combinator, std::vector<Argument> arguments,
                         std::vector<Keyword> keywords = {});

bool is_combinator(const Statement& statement);
/// Those in the function and in its helpers.
std::vector<const Statement*> combinators_in(const Function& function);

/// Whether its helpers are a forward and a backward, which Python defines outside the function.
bool is_extension(const Statement& statement);
/// Whether it is one of `torch.func`'s, from `vmap` to `jacfwd`.
bool is_transform(const Statement& statement);

/// The arguments of any statement that name helpers. A custom operator's backward may be `None`.
std::span<const Argument> helpers_of(const Statement& statement);
/// The arguments of a combinator or a call that come after its helpers.
std::span<const Argument> passed_by(const Statement& statement);

/// The `def` in the block, or in one within it, that makes the helper; null for `None`.
const Statement* find_helper(const Block& block, const Argument& helper);
std::span<const std::string> parameters_of(const Statement& definition);
/// The names that a helper reads and does not define, in the order of their first use.
std::vector<std::string> captures_of(const Statement& definition);

/// The value of a keyword that validation has seen to be such a literal, if it is given.
Scalar option_of(const Statement& statement, std::string_view name, Scalar usual);

}  // namespace conformance
