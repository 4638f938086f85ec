#pragma once

#include "program/judgement.h"

namespace conformance {

/// As `same_failure`, where either may be the judgement of a script and not of a program.
bool same_script_failure(const Judgement& wanted, const Judgement& found);

}  // namespace conformance
