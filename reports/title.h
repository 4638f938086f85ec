#pragma once

#include <string>

#include "corpus/finding.h"
#include "program/trace.h"

namespace conformance {

/// Only finite differences can object to a gradient on which eager and the compiler agree.
bool is_wrong_in_eager_too(const Discrepancy& discrepancy);

/// One line that says what fails and how, such as
/// `backward of mul(complex64, complex literal): AttributeError: ...`.
/// `trace` is the program's eager run, which supplies the dtypes of its variables.
std::string finding_title(const Program& program, const Judgement& judgement, const Trace& trace,
                          Degree degree = Degree::Unstated, std::size_t earlier_cases = 0);

}  // namespace conformance
