#include "program/catalogue.h"

#include <algorithm>

namespace conformance {
namespace {

constexpr Operator operators[] = {
    {.name = "add", .symbol = "+"},
    {.name = "sub", .symbol = "-"},
    {.name = "rsub", .member = false},
    {.name = "mul", .symbol = "*"},
    {.name = "div", .symbol = "/"},
    {.name = "pow", .symbol = "**"},
    {.name = "neg", .symbol = "-"},
    {.name = "reciprocal"},
    {.name = "square"},
    {.name = "addcmul"},
    {.name = "addcdiv"},
    {.name = "abs"},
    {.name = "angle"},
    {.name = "sgn"},
    {.name = "conj"},
    {.name = "conj_physical"},
    {.name = "resolve_conj"},
    {.name = "real", .property = true},
    {.name = "imag", .property = true},
    {.name = "view_as_real", .member = false},
    {.name = "view_as_complex", .member = false},
    {.name = "complex", .member = false},
    {.name = "polar", .member = false},
    {.name = "exp"},
    {.name = "log"},
    {.name = "sqrt"},
    {.name = "sin"},
    {.name = "cos"},
    {.name = "tanh"},
    {.name = "sum"},
    {.name = "mean"},
    {.name = "mm"},
    {.name = "matmul", .symbol = "@"},
    {.name = "where", .member = false},
    {.name = "to", .module = ""},
    {.name = "clone"},
    {.name = "detach"},
    {.name = "tensor", .member = false},
    {.name = "full", .member = false},
    {.name = "full_like", .member = false},
    {.name = "zeros_like", .member = false},
    {.name = "ones_like", .member = false},
    {.name = "reshape"},
    {.name = "view", .module = ""},
    {.name = "permute"},
    {.name = "transpose"},
    {.name = "expand", .module = ""},
    {.name = "unsqueeze"},
    {.name = "squeeze"},
    {.name = "select", .symbol = "[]"},
    {.name = "slice", .module = "", .member = false, .symbol = "[]"},
    {.name = "cat", .member = false},
    {.name = "stack", .member = false},
};

}  // namespace

std::span<const Operator> catalogue() { return operators; }

const Operator* find_operator(std::string_view op) {
  const auto* found = std::ranges::find(operators, op, &Operator::name);
  if (found != std::end(operators)) return found;
  return op.ends_with('_') ? find_operator(op.substr(0, op.size() - 1)) : nullptr;
}

}  // namespace conformance
