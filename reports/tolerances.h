#pragma once

#include <complex>
#include <optional>

#include "corpus/finding.h"
#include "program/expectation.h"

/// How a finding stands to the default tolerances of `torch.testing.assert_close`.
namespace conformance {

/// How far the worst elements are from eager's.
enum class Gap {
  /// The failure is not one of values.
  None,
  BeyondDefaults,
  WithinDefaults,
  /// The result's dtype would decide, and is not known.
  Undecided,
};

Gap gap_of(const Finding& finding);

/// Whether `assert_close` takes the number for a NaN, as it does if either part is one.
bool has_nan(std::complex<double> value);

/// Whether the judgement lists wrong elements.
bool has_wrong_elements(const Judgement& judgement);

/// What the expectation says of the tensor in which the judgement has wrong elements.
std::optional<WrongTensor> wrong_tensor_of(const Expectation& expectation,
                                           const Judgement& judgement);

}  // namespace conformance
