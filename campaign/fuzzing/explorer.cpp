#include "campaign/fuzzing/explorer.h"

#include <boost/algorithm/hex.hpp>

#include "campaign/workers/launch.h"
#include "program/json/results.h"

namespace conformance {

Exploration Explorer::explore(const Target& target, std::uint64_t seed) {
  const Setup& setup = tester_.setup();
  if (!libfuzzer_) {
    std::filesystem::create_directories(corpus_);
    libfuzzer_.emplace("libFuzzer", libfuzzer_command(corpus_, seed),
                       generator_greeting(setup.generator, target.options), overhead_limits(setup),
                       tester_.scratch());
  }
  const auto reply = libfuzzer_->ask("{}", tester_.limits(target), tester_.deadline());
  if (const auto* death = std::get_if<Death>(&reply)) {
    // With the same seed it would go the same way again.
    libfuzzer_.reset();
    return {.failing_choices = boost::algorithm::unhex(death->stage), .died = true};
  }
  const auto& answer = std::get<JsonNode>(reply);
  Exploration found{
      {read_judgement(answer["judgement"]), static_cast<int>(answer["fallbacks"].integer())},
      answer.map("uses", read_use)};
  if (is_failure(found.result.judgement.verdict)) {
    found.failing_choices = boost::algorithm::unhex(answer.text("choices"));
  }
  return found;
}

}  // namespace conformance
