#pragma once

#include <vector>

#include "oracles/torch/statements.h"

namespace conformance::bridge {

/// Whether a gradient can pass through the tensor to a leaf. None does through a view made under
/// `no_grad`, or what is computed from one, although these say that they require one.
bool reaches_leaf(const at::Tensor& tensor);

/// Answers one of the requests in program/flow/autograd.h.
std::vector<Value> ask_autograd(const Statement& request, const Lookup& lookup);

}  // namespace conformance::bridge
