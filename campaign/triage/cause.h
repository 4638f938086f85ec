#pragma once

#include <string>
#include <vector>

#include "campaign/triage/symptom.h"
#include "campaign/triage/traits.h"

namespace conformance {

/// Texts that each identify a failure's bug, the most telling first.
using Causes = std::vector<std::string>;

/// Whether switching off a part in which few bugs can live makes the program pass.
bool has_narrow_culprit(const Finding& finding);

/// Text that is equal for findings with one cause: an error's own words; or else the symptom, with
/// the culprit if that identifies a bug and otherwise with what the program needs. Without an error
/// it means little until the program is reduced.
std::string cause_of(const Finding& finding);

/// That, and what a reduced finding shares with other symptoms of its bug: the bits that cause it,
/// or the function that raises together with what the program needs.
Causes causes_of(const Finding& finding);

/// The first of a finding's causes gives its id. A slight error gets one of its own, so that
/// knowing it excuses no larger error in the same place.
Causes with_degree(const Finding& finding, Causes causes);

/// Sixteen hexadecimal digits, the same on every machine. An id is the first few of them.
std::string digest_of(const std::string& cause);

inline constexpr std::size_t id_length = 6;

std::string id_of(const std::string& cause);

}  // namespace conformance
