#pragma once

#include <string>

#include "program/program.h"
#include "program/python/lines.h"

namespace conformance::script {

/// What a program's switches ask of its caller, once the tensors and the functions have their
/// names: to mark sizes as dynamic, and to enter modes before each call.
/// conformance_worker/caller.py does the same.
Lines prepare_calls(const Program& program, const std::string& device);

/// What those switches ask for before one of the steps.
Lines before_step(const Program& program, std::size_t step);

/// The program whose functions go with those lines.
Program without_callers_modes(Program program);

/// For a compiler other than torch.compile, whose worker ignores those switches.
Program without_callers_switches(Program program);

}  // namespace conformance::script
