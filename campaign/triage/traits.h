#pragma once

#include <optional>
#include <set>
#include <string>

#include "corpus/finding.h"
#include "program/inputs.h"

namespace conformance {

/// Words for what a program has, by which failures are compared.
using ProgramTraits = std::set<std::string>;

/// What is unusual around the program's statements: bits, overlaps, gradients, steps and switches.
ProgramTraits circumstances_of(const Program& program);

/// Those, with its operators and its unusual dtypes.
ProgramTraits traits_of(const Program& program);

/// As in "py.if as match". An idiom changes nothing of a program's meaning, so a failure that needs
/// one is caused by it, whatever else the program needs to show it.
std::string idiom_of(const Statement& statement);
ProgramTraits idioms_of(const Program& program);

/// What a reduced finding's failure needs: its idioms, or else its traits. Of a bystander only its
/// kind is needed, if it is a view or a write.
ProgramTraits needs_of(const Finding& finding);

/// The operators that the finding's failure needs.
std::set<std::string> needed_operators(const Finding& finding);

/// Whether the finding needs a conj or neg bit and no operator in particular. A compiler that
/// overlooks a bit fails through every operator, with wrong values or any error that they lead to.
bool is_caused_by_bits(const Finding& finding);

bool meets_needs(const Program& program, const ProgramTraits& needs);

}  // namespace conformance
