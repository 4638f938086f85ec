#pragma once

#include <optional>
#include <string>

#include "corpus/finding.h"

namespace conformance {

/// What an exception says of its cause, without the sizes, names and dtypes that vary by program.
/// There is none for a mismatch, a hang or a process's death: those say too little, and are told
/// apart by their reduced programs.
std::optional<std::string> error_signature(const Judgement& judgement);

/// Whether a process's log has the exception's type and the plain words of its message. A type
/// alone says little: every error of a GPU has the same.
bool tells_of(std::string_view log, const Failure& failure);

/// The function that raised, if the failure is an exception and its back end says.
std::optional<Part> raising_frame(const Judgement& judgement);

/// As `error_signature`, for the error that eager raises, if the compiler has lost it. One missing
/// check shows through every operator that should make it.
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

/// The check that failed, or else the type of the failure.
std::string kind_of(const Judgement& judgement);

/// How a failure shows, in words that are the same for every program with its bug.
std::string symptom_of(const Judgement& judgement, Degree degree = Degree::Unstated);

}  // namespace conformance
