#pragma once

#include "generators/body/draft.h"

namespace conformance {

/// Tries once to add a statement of `op`, and leaves the body as it was if that fails.
bool add_statement(Body& body, const Operator& op, const Intent& intent);

/// Tries once to add a statement that the style draws, perhaps after one that prepares for it.
void add_random_statement(Body& body);

/// Tries to end the function with a statement that eager rejects.
void add_faulty_statement(Body& body);

/// The latest result that nothing has read, or null.
const Local* latest_pending(const Body& body);

/// Turns the statement into its in-place or `out=` form, if one is wanted and its result fits. A
/// write cannot be undone, so the plain form is tried first. Returns whether that worked.
bool choose_form(Body& body, Draft& draft, Statement& statement);

Spelling draw_spelling(Choices& choices, const Statement& statement);

}  // namespace conformance
