#pragma once

#include <string>

#include "program/program.h"
#include "reports/script/script.h"

namespace conformance::script {

/// Statements that create the program's tensors, as conformance_worker/tensors.py creates them.
/// Data of less than double precision goes through the function `cast`, if that is not empty.
Lines create_tensors(const Program& program, const Script& script, const std::string& cast);

/// The function that those statements call for data that has a recipe, if any has.
Lines define_spread(const Program& program, const Script& script);

/// The variable that those statements leave holding `storage`, which some tensor views.
std::string storage_variable(const Program& program, const Storage& storage);

}  // namespace conformance::script
