#pragma once

#include <functional>

#include "program/json/node.h"

namespace conformance {

/// One line of JSON to the process that started this one, and one from it unless it has ended.
/// From the first of these on, whatever else this process prints goes to standard error.
void send_message(const Json& message);
std::optional<JsonNode> receive_message();

/// Answers requests, one JSON object a line, until standard input ends, and returns the exit
/// status. The first request goes to `start`, whose object gains `ready`, and the rest to `answer`.
int serve(const std::function<Json(const JsonNode& request)>& start,
          const std::function<Json(const JsonNode& request)>& answer);

}  // namespace conformance
