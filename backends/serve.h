#pragma once

#include <functional>

#include "program/json/node.h"

namespace conformance {

/// Answers requests, one JSON object a line, until standard input ends, and returns the exit
/// status. The first request goes to `start`, whose failure is reported as `"ready": false`, and
/// the rest to `answer`. Whatever else the process prints goes to standard error.
int serve(const std::function<Json(const JsonNode& request)>& start,
          const std::function<Json(const JsonNode& request)>& answer);

}  // namespace conformance
