#pragma once

#include <set>
#include <string>

#include "corpus/finding.h"
#include "program/trace.h"

namespace conformance {

/// Only finite differences can object to a gradient on which eager and the compiler agree.
bool is_wrong_in_eager_too(const Discrepancy& discrepancy);

/// What differs, as in "wrong output strides".
std::string describe(const Discrepancy& discrepancy, Degree degree);

/// One line that says what fails, how and where, such as
/// `backward of mul(complex64, complex literal): AttributeError: ... (in ir.py:add_alias)`.
/// `trace` is the program's eager run, which supplies the dtypes of its variables.
std::string finding_title(const Finding& finding, const Trace& trace);

/// The finding's titles that name every operator and no culprit, or that do not call it slight.
std::set<std::string> plainer_titles(const Finding& finding, const Trace& trace);

}  // namespace conformance
