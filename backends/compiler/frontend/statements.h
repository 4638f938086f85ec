#pragma once

#include "backends/compiler/frontend/call.h"
#include "backends/compiler/frontend/tape.h"
#include "program/flow/machine.h"

namespace conformance::compiler::frontend {

/// What a statement can read and change.
struct TraceState {
  Scope& scope;
  Tape& tape;
  /// Those of the statement at hand.
  Modes modes;
  Variables variables;
};

/// Lowers the statement, or else breaks the graph at it, and defines its results.
void trace_statement(TraceState& state, const Statement& statement);

/// The results of the statement's lowering. Throws NotLowered, having written nothing.
Tensors lower_statement(TraceState& state, const Statement& statement);

/// Throws ProgramError if autograd would refuse a write to `target`. `recorded` says whether the
/// new values require a gradient.
void check_writable(const TraceState& state, Tensor target, bool recorded);

/// Gives a tensor other sizes on the same storage, as `out=` does, and returns the tensor that
/// takes its place in the variables.
Tensor resize(TraceState& state, Tensor target, Sizes sizes, Sizes strides);

/// Writes to a tensor. With a history, that is where the new values came from.
void write(TraceState& state, Tensor target, Value values, std::optional<HistoryId> history);

/// An operand as eager's kernel gets it. Some operators return views though their schemas do not
/// say so, and in `inference_mode` eager resolves the conj and neg bits for those.
Tensor as_passed(TraceState& state, const Statement& statement, Tensor operand);

}  // namespace conformance::compiler::frontend
