#pragma once

#include <set>
#include <string>
#include <vector>

#include "program/statement.h"

namespace conformance {

struct Operator;

/// The variables that an operator's statement writes to. A construct itself writes to none.
std::vector<std::string> written_variables(const Statement& statement);

/// Whether a result of the operator may be an operand, or a view of one. Null stands for an
/// operator that the catalogue lacks.
bool may_return_operand(const Operator* row);

/// Those of a helper's parameters and captures whose memory it may write to.
std::set<std::string> written_by(const Statement& definition);

}  // namespace conformance
