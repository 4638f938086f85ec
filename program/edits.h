#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>

#include "program/program.h"
#include "program/trace.h"

namespace conformance {

/// `stem`, or `stem` with a number, such that nothing outside the functions has that name.
std::string fresh_name(const Program& program, const std::string& stem);

/// Whether the function reads or returns the variable.
bool is_used(const Function& function, const std::string& name);

/// Makes the statements that read `name` read `replacement`, and, if that is a variable, the
/// function return it instead.
void replace_uses(Function& function, const std::string& name, const Argument& replacement);
void replace_uses(std::span<Statement> statements, const std::string& name,
                  const Argument& replacement);

/// The steps that call `function`, and those that differentiate such a call.
std::vector<Call*> calls_of(Program& program, const Function& function);
std::vector<Backward*> backwards_of(Program& program, const Function& function);

/// Drops functions, parameters, state, tensors and storages that nothing refers to.
void remove_unused(Program& program);

/// Gives each cotangent the shape and dtype that its output has in `trace`, and drops those of
/// outputs that require no gradient. Returns whether anything changed.
bool fit_cotangents(Program& program, const Trace& trace);

/// Runs a program eagerly. It has no trace if eager dies.
using Tracer = std::function<std::optional<Trace>(const Program&)>;

/// Fits the cotangents of every call, and returns the trace of the result.
std::optional<Trace> trace_and_fit(Program& program, const Tracer& tracer);

}  // namespace conformance
