#pragma once

#include <string>

#include "program/judgement.h"
#include "program/program.h"
#include "program/trace.h"

namespace conformance {

/// One line that says what fails and how, such as
/// `backward of mul(complex64, complex literal): AttributeError: ...`.
/// `trace` is the program's eager run, which supplies the dtypes of its variables.
std::string finding_title(const Program& program, const Judgement& judgement, const Trace& trace);

}  // namespace conformance
