#pragma once

#include "corpus/finding.h"
#include "reports/script/script.h"

namespace conformance::script {

/// What the script's variables `expected` and `actual` hold.
enum class Compared {
  Tensors,
  /// Lists of one Python number.
  Numbers,
  /// The elements of one tensor that each run's indices select.
  Selections,
};

/// The positions that the assertions look at, the worst first.
std::span<const WrongElement> checked_elements(const Discrepancy& discrepancy);

/// Statements that fail while the finding's wrong elements are wrong, and for no right result.
/// Where they fail and whole tensors differ at default tolerances, that is the error.
Lines compare_values(const Finding& finding, Compared compared, const Script& script);

}  // namespace conformance::script
