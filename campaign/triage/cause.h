#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "corpus/finding.h"
#include "program/inputs.h"

namespace conformance {

/// What an exception says of its cause, without the sizes, names and dtypes that vary by program.
/// There is none for a mismatch, a hang or a process's death: those say too little, and are told
/// apart by their reduced programs.
std::optional<std::string> error_signature(const Judgement& judgement);

/// The same for the error that eager raises, if the compiler has lost it. One missing check shows
/// through every operator that should make it.
std::optional<std::string> lost_error_of(const Judgement& judgement);

/// Whether the wrong values are nearly right, as a loss of precision leaves them. The scale is that
/// of the largest, since one whose terms cancel has no digits of its own.
bool is_slight(const Judgement& judgement);

/// Whether an output, a gradient or a written input has wrong values.
bool has_wrong_numbers(const Judgement& judgement);

/// Whether the failure is a hang or a process's death.
bool ends_worker(const Judgement& judgement);

/// A word for how a failure shows, with all wrong numbers alike and all exceptions alike.
std::string symptom_kind(const Judgement& judgement);

/// Whether the failure shows as the bug does, and no more gravely.
bool covers_symptom(const Judgement& bug, const Judgement& failure);

/// Whether `found` is still the failure `wanted`. A wrong value may move upstream as a reduction
/// exposes more of the program: from a gradient or a mutated input to an output, and from there to
/// an output's dtype or shape.
bool same_failure(const Judgement& wanted, const Judgement& found);

/// What is unusual around the program's statements: bits, overlaps, gradients, steps and switches.
std::set<std::string> circumstances_of(const Program& program);

/// Those, with its operators and its unusual dtypes. In a reduced program the failure needs each.
std::set<std::string> traits_of(const Program& program);

/// As in "py.if as match". An idiom changes nothing of a program's meaning, so a failure that needs
/// one is caused by it, whatever else the program needs to show it.
std::string idiom_of(const Statement& statement);
std::set<std::string> idioms_of(const Program& program);

/// The bits that a compiler must deal with once for all operators. One that overlooks such a bit
/// fails through every operator, with wrong values or with any error that they lead to.
std::set<Bit> telling_bits_of(const Program& program);

/// The cause of a reduced finding that still has such a bit, and so needs it. Wrong values do not
/// lead to a hang or a death, so those have none.
std::optional<std::string> bit_cause_of(const Finding& finding);

/// Text that is equal for findings with one cause. Without an error signature it means little
/// until the program is reduced.
std::string cause_of(const Finding& finding);

/// The first of a finding's causes gives its id. A slight error gets one of its own, so that
/// knowing it excuses no larger error in the same place.
std::vector<std::string> with_degree(const Finding& finding, std::vector<std::string> causes);

/// Sixteen hexadecimal digits, the same on every machine. An id is the first few of them.
std::string digest_of(const std::string& cause);

inline constexpr std::size_t id_length = 6;

std::string id_of(const std::string& cause);

}  // namespace conformance
