#pragma once

#include <optional>
#include <string>

#include "corpus/finding.h"

namespace conformance {

/// The comment on the line of a crash's reproducer that must not be the one to fail.
inline constexpr const char* eager_is_fine = "# Eager is fine.";

/// The text of a finding's `repro.py`, which exits non-zero exactly while the bug is there.
///
/// For a torch.compile back end it needs only PyTorch: a crash lets its exception through, and a
/// mismatch ends in an AssertionError. For a back end that writes none of its own, it runs
/// `conformance` on the `case.json` beside it. Either kind runs the finding's earlier cases first.
std::string reproducer(const Finding& finding);

/// Whether `repro.py` needs `conformance` and the `case.json` beside it.
bool reproducer_runs_conformance(const Finding& finding);

/// Whether a report shows `repro.py`. If not, it shows the program and `check_command`.
bool shows_reproducer(const Finding& finding);

/// The text of `test.py`, which fails exactly while the bug is there. A finding has one if it is
/// for PyTorch's tracker, and its program shows the bug by itself.
std::optional<std::string> regression_test(const Finding& finding);

/// The issue tracker of the first layer that fails. The finding's report follows its form.
const std::string& tracker_of(const Finding& finding);

/// The shell command that judges the finding's `case.json`.
std::string check_command(const Finding& finding);

/// Whether a script can reach the finding's back end through torch.compile, or what stands in for
/// it.
bool has_torch_script(const Finding& finding);

}  // namespace conformance
