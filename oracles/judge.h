#pragma once

#include "program/execution.h"
#include "program/judgement.h"
#include "program/program.h"

namespace conformance {

/// Compares what a back end did with eager libtorch. The same arguments give the same judgement.
/// It skips the checks that are not promised. A program that needs such a promise is for the caller
/// to keep from the back end, which may do anything on it.
Judgement judge(const Program& program, const Outcome& outcome);

}  // namespace conformance
