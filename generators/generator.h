#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <set>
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

  /// Case `index` of a campaign. It does not depend on the cases that were generated before it.
  Program generate(std::uint64_t seed, std::uint64_t index);
  Program generate(Choices& choices);
  /// A program as plain as can be, which is likely to make the wanted demands; or nothing.
  std::optional<Program> attempt_probe(Choices& choices, const std::vector<std::string>& wanted);

  /// Makes later programs keep clear of these `Demands`, in place of any earlier ones. Throws
  /// UserError if that leaves no operator or dtype.
  void avoid(const std::set<std::string, std::less<>>& demands);

 private:
  std::shared_ptr<const Swarm> whole_;
  std::shared_ptr<const Swarm> swarm_;
  Evaluator& evaluator_;
};

}  // namespace conformance
