#pragma once

#include <functional>
#include <map>
#include <string>

#include "program/python/scope.h"

namespace conformance {

/// Names that are to be printed as others.
using Aliases = std::map<std::string, std::string>;

/// Prints the body of a function that sees nothing but its parameters.
using SeparateBody = std::function<Lines(const Block&, const Lines& parameters, const Aliases&)>;

/// Adds the definition of a `torch.autograd.Function` or of a custom operator to the module, and
/// gives the line that uses it. `body` is that of the function with the statement.
std::string python_extension(const Statement& statement, const Block& body,
                             const PythonScope& scope, ModuleScope& module,
                             const SeparateBody& print_body);

}  // namespace conformance
