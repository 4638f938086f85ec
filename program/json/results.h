#pragma once

#include "program/execution.h"
#include "program/expectation.h"
#include "program/json/node.h"
#include "program/judgement.h"
#include "program/trace.h"
#include "program/uses.h"

namespace conformance {

Json to_json(const Outcome& outcome);
Outcome read_outcome(const JsonNode& node);

Json to_json(const Judgement& judgement);
Judgement read_judgement(const JsonNode& node);

Json to_json(const Trace& trace);
Trace read_trace(const JsonNode& node);

Json to_json(const Expectation& expectation);
Expectation read_expectation(const JsonNode& node);

Json to_json(const std::vector<Use>& uses);
Use read_use(const JsonNode& node);

Failure read_failure(const JsonNode& node);

}  // namespace conformance
