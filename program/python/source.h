#pragma once

#include <string>

#include "program/program.h"

namespace conformance {

/// The program's code as a Python module, without its data or its steps.
///
/// Functions are module-level functions, or, when the program has other state than globals,
/// methods of a `torch.nn.Module` called `Model`, whose constructor takes those in the program's
/// order. Global state is read from the module's globals, which whoever runs the module must set.
/// Of the user's `options`, only `device` changes the text.
std::string python_source(const Program& program, const Switches& options = {});

/// The same without its import.
std::string python_definitions(const Program& program, const Switches& options);

/// Whether the program is printed as a `Model`.
bool needs_module(const Program& program);

/// The statement that binds a piece of state to `value`. `model` is the module's variable.
std::string python_binding(const State& state, std::string_view model, std::string_view value);

}  // namespace conformance
