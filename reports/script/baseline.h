#pragma once

#include <string>

#include "corpus/finding.h"
#include "reports/script/script.h"

/// Shows wrong values beside a result in double precision, so that a reader can rule rounding out.
namespace conformance::script {

/// Whether the script gets that result from a further run, on inputs that it casts.
bool runs_in_double(const Finding& finding);

/// Whether a tensor of this dtype is cast for that run.
constexpr bool is_narrow(DType dtype) {
  return is_inexact(dtype) && real_dtype(dtype) != DType::Float64;
}

/// The definition of the function `to_double`.
Lines define_cast(const Script& script);

/// Statements that print the baseline beside the tensors `expected` and `actual`. `run` is the
/// call that makes it, if `runs_in_double`; otherwise the judge's own numbers are printed.
Lines show_baseline(const Finding& finding, const std::string& run, const Script& script);

}  // namespace conformance::script
