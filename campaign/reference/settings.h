#pragma once

#include "generators/generator.h"
#include "program/json/node.h"

namespace conformance {

/// From the greeting of a worker that generates.
inline GeneratorSettings read_generator_settings(const JsonNode& greeting) {
  return {.profile = greeting["profile"].string(),
          .operators = greeting.map("operators", &JsonNode::string),
          .excluded_operators = greeting.map("excluded_operators", &JsonNode::string),
          .dtypes = greeting.map("dtypes", &JsonNode::string),
          .excluded_dtypes = greeting.map("excluded_dtypes", &JsonNode::string)};
}

}  // namespace conformance
