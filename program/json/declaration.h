#pragma once

#include "program/declaration.h"
#include "program/json/node.h"

namespace conformance {

/// The keys of a worker's answer to the greeting.
Json to_json(const Declaration& declaration);
Declaration read_declaration(const JsonNode& node);

Json to_json(const ReportRules& rules);
ReportRules read_report_rules(const JsonNode& node);

Json to_json(const Part& part);
Part read_part(const JsonNode& node);

/// The keys of a request.
Json to_json(const Extent& extent);
Extent read_extent(const JsonNode& node);

}  // namespace conformance
