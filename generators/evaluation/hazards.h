#pragma once

#include <vector>

#include "program/catalogue.h"
#include "program/evaluator.h"

namespace conformance {

/// The values of the statement's `written_variables`.
std::vector<const EagerValue*> written_values(const Statement& statement, const EagerScope& scope);

/// Whether `value` meets a domain that is required. The other domains are only preferred.
bool meets(const EagerValue& value, Domain domain);

/// Whether memory can be written through `target` with one defined result.
bool can_be_written(const EagerValue& target, const EagerScope& scope);

/// Whether the statement has one right answer on these operands, and leaves eager alive.
bool is_defined(const Statement& statement, const Operator& op, const EagerScope& scope);

/// Whether enough of a result lies where error bounds mean something. Only a program of `special`
/// values may leave the range of ordinary ones.
bool is_judgeable(const EagerValue& value, bool special);
bool is_judgeable_gradient(const EagerValue& gradient);

}  // namespace conformance
