#pragma once

#include <string>
#include <string_view>

#include "corpus/finding.h"

/// Reports and pages get published, so they say nothing of the machine that wrote them.
namespace conformance {

/// A back end's name; for `exec:COMMAND`, whose command may hold secrets, `worker-` and a digest.
std::string public_name(const std::string& backend);

/// Plain text in which each absolute path is cut down to its last name.
std::string redacted(std::string_view text);

/// The same for a text that may also quote the back end's command.
std::string redacted(std::string text, const std::string& backend);

/// The finding as its report and its card show it.
Finding redacted(Finding finding);

}  // namespace conformance
