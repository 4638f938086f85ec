#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "program/evaluator.h"
#include "program/program.h"

namespace conformance {

class Choices;
class Swarm;

struct GeneratorSettings {
  /// A shipped profile's name, or a file's path.
  std::string profile = "default";
  /// Operators or groups of them to use in place of the profile's, and ones never to use.
  std::vector<std::string> operators, excluded_operators;
  /// The dtypes to draw data in, in place of the profile's, and ones that no value may have.
  std::vector<std::string> dtypes, excluded_dtypes;
};

/// Makes valid programs, running each statement on `evaluator` as it goes.
class Generator {
 public:
  /// Throws UserError for a bad profile or name, and for settings that leave nothing to generate.
  Generator(const GeneratorSettings& settings, Evaluator& evaluator);
  ~Generator();

  /// Case `index` of a campaign. It does not depend on the cases that were generated before it.
  Program generate(std::uint64_t seed, std::uint64_t index);
  Program generate(Choices& choices);

 private:
  std::unique_ptr<const Swarm> swarm_;
  Evaluator& evaluator_;
};

}  // namespace conformance
