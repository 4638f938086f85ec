#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "campaign/target.h"
#include "campaign/workers/case_log.h"
#include "campaign/workers/worker.h"

namespace conformance {

/// A back end's answer to a case.
struct Answer {
  Outcome outcome;
  /// If asked for: the lines of the compiler that its worker ran for the first time.
  std::vector<std::string> lines;
  /// Whether code from the back end's fast toolchain ran, where users have the stock one.
  bool fast_toolchain = false;
  /// Whether its last step raised in the compiler itself, and not in code that was built.
  bool raised_in_compiler = false;
};

/// The requests of the worker protocol, to one back end with its options. It draws no conclusions.
class BackendLink {
 public:
  BackendLink(const Target& target, const Setup& setup, Scratch& scratch);

  /// The first request, which tells this link from any other.
  static std::string greeting_of(const Target& target);

  /// Starts the worker if it has never run. Throws as `Worker::start` does.
  const Declaration& declaration(const Deadline& deadline);
  /// For one case, of which `target` gives the share of the time and the extent.
  Limits limits(const Target& target, const Deadline& deadline);

  std::variant<Answer, Death> run(const Program& program, const Target& target, bool with_lines,
                                  const Deadline& deadline);
  /// These three give nothing if the back end does not answer them.
  std::vector<Part> parts(const Program& program, const Target& target, const Deadline& deadline);
  std::optional<std::string> reproducer(const Program& program, const Judgement& judgement,
                                        const Target& target, const Deadline& deadline);
  const std::string& versions(const Deadline& deadline);

  /// What the process had run before its last case.
  Past past() const { return log_.before_last(); }
  /// Whether any case has run code from a fast toolchain.
  bool has_fast_toolchain() const { return has_fast_toolchain_; }
  Worker& worker() { return worker_; }

 private:
  std::variant<JsonNode, Death> ask(const Program& program, const Target& target,
                                    const Json& extras, const Deadline& deadline);
  /// Calls `read`, and blames the worker if it refuses the reply.
  auto read_reply(const JsonNode& reply, const auto& read) const;

  std::string name_;
  const Setup& setup_;
  Worker worker_;
  CaseLog log_;
  std::optional<Declaration> declaration_;
  std::optional<std::string> versions_;
  bool has_fast_toolchain_ = false;
};

}  // namespace conformance
