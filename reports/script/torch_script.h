#pragma once

#include <string>

#include "corpus/finding.h"

namespace conformance::script {

/// Runs the finding's program eagerly and under torch.compile, and needs only PyTorch.
std::string torch_script(const Finding& finding);

/// The same as a test in the style of PyTorch's own.
std::string torch_test(const Finding& finding);

}  // namespace conformance::script
