#pragma once

#include "program/python/scope.h"

namespace conformance {

/// The idioms that change how the statement is written.
std::vector<Idiom> idioms_of(const Statement& statement);

/// A statement that has no blocks, in its idiom.
Lines python_idiom(const Statement& statement, const PythonScope& scope, ModuleScope& module);

/// The name of a decorator that changes nothing.
std::string python_decorator(ModuleScope& module);

}  // namespace conformance
