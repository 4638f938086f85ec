#pragma once

#include "program/execution.h"
#include "program/judgement.h"
#include "program/program.h"

namespace conformance {

/// Compares what a back end did with eager libtorch. The same arguments give the same judgement.
Judgement judge(const Program& program, const Outcome& outcome);

}  // namespace conformance
