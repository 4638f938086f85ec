#pragma once

#include <vector>

#include "oracles/checks/evidence.h"

/// Compares the elements of a pair with the envelope.
namespace conformance::checks {

/// Whether both sides are there, with one dtype and shape.
bool has_same_type(const Pair& pair);

/// The positions at which `compiled` is more than a few ulps from `eager`.
std::vector<std::int64_t> differences(const Elements& eager, const Elements& compiled);

/// The elements that no amount of jitter explains, worst first. A gradient that one side lacks
/// counts as zeros.
std::vector<WrongElement> wrong_elements(const Evidence& evidence, const Pair& pair);

/// The positions at which the two sides differ and there is no bound.
std::vector<std::int64_t> unjudged_differences(const Evidence& evidence, const Pair& pair);

/// The share of each output, gradient and written input that could be compared.
std::vector<JudgedShare> judged_shares(const Evidence& evidence);

}  // namespace conformance::checks
