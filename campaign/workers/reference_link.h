#pragma once

#include <optional>
#include <string>
#include <vector>

#include "campaign/target.h"
#include "campaign/workers/worker.h"
#include "generators/demands/demands.h"
#include "generators/specimens.h"
#include "program/expectation.h"
#include "program/trace.h"
#include "program/uses.h"

namespace conformance {

struct Generated {
  Program program;
  std::vector<Use> uses;
  /// Of the choices that it was made from, if it was.
  std::size_t bytes_used = 0;
  Demands demands;
};

/// The first request to a worker that generates. `options` are for a compiler that it embeds.
std::string generator_greeting(const GeneratorSettings& settings, const Switches& options = {});

/// The requests to the reference worker. When it dies on one, the answer is nothing, or
/// `inconclusive`. Each throws Interrupted once `deadline`, which it watches, has passed.
class ReferenceLink {
 public:
  ReferenceLink(const Setup& setup, Scratch& scratch, const Deadline& deadline);

  std::optional<Generated> generate(std::uint64_t seed, std::int64_t index,
                                    const Demands& avoided = {});
  std::optional<Generated> generate(const std::string& choices, const Demands& avoided = {});
  /// A plain program that makes the first of the wanted demands, and if it can the others.
  std::optional<Generated> probe(std::uint64_t seed, std::int64_t index,
                                 const std::vector<std::string>& wanted, const Demands& avoided);
  std::optional<std::map<Aspect, Program>> specimens(const std::string& op, DType dtype);
  std::optional<Trace> trace(const Program& program);
  Judgement judge(const Program& program, const Outcome& outcome);
  std::optional<Expectation> expect(const Program& program);

  /// Why it last died, or found no program to generate.
  const Judgement& death() const { return death_; }
  Worker& worker() { return worker_; }

 private:
  std::optional<Generated> ask_generator(const Json& request);
  std::optional<JsonNode> ask(const Json& request);

  Limits limits_;
  const Deadline& deadline_;
  Worker worker_;
  Judgement death_;
};

}  // namespace conformance
