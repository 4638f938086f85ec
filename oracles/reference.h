#pragma once

#include "program/execution.h"
#include "program/program.h"
#include "program/trace.h"

namespace conformance {

/// Runs the program's steps on eager libtorch. Back ends draw their random numbers from seed 0.
Execution run_reference(const Program& program, std::uint64_t seed = 0);

/// Whether eager raised just if the step is marked to, and kept within the format.
bool is_as_marked(const Step& step, const std::optional<Failure>& raised);

/// Runs the program likewise and keeps every variable of every call. The run goes on after a
/// backward that fails, so the calls' values are there to fit new cotangents to.
Trace trace_reference(const Program& program);

}  // namespace conformance
