#pragma once

#include "generators/body/draft.h"

namespace conformance {

/// Tries once to add a statement of `op`, and leaves the body as it was if that fails.
bool add_statement(Body& body, const Operator& op, const Intent& intent);

/// Tries once to add a statement that the style draws, perhaps after one that prepares for it.
void add_random_statement(Body& body);

/// Tries to end the function with a statement that eager rejects.
void add_faulty_statement(Body& body);

Spelling draw_spelling(Choices& choices, const Statement& statement);

}  // namespace conformance
