#include "campaign/scripts/judge_script.h"

#include <algorithm>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "campaign/scripts/request.h"
#include "campaign/workers/launch.h"
#include "campaign/workers/worker.h"
#include "program/json/results.h"

namespace conformance {
namespace {

namespace fs = std::filesystem;

using Answer = std::variant<JsonNode, Ending>;

/// How the script ends in eager.
struct EagerEnding {
  /// Set if that is before its end.
  std::optional<Judgement> shortfall;
  /// It hangs or dies, so there is nothing to compare a compiled run with.
  bool is_lost = false;
  /// The script's lines that were running at its error, outermost first.
  std::vector<std::int64_t> lines;
  std::int64_t steps = 0;
  /// The lines of the assertions that it was let past.
  std::vector<std::int64_t> excused;
};

/// The verdict if the run ended because the script's values could not be looked at or kept.
std::optional<Judgement> unobservable(const Answer& answer) {
  const auto* reply = std::get_if<JsonNode>(&answer);
  if (reply == nullptr || !reply->find("unobservable")) return std::nullopt;
  return inconclusive("the script cannot be watched", reply->text("unobservable"));
}

class ScriptRuns {
 public:
  ScriptRuns(const fs::path& script, const Target& target, const Setup& setup, Scratch& scratch)
      : script_(script), target_(target), setup_(setup), scratch_(scratch) {}
  ~ScriptRuns() {
    std::error_code ignored;
    fs::remove_all(record_, ignored);
  }

  EagerEnding eager() const {
    const Answer answer =
        ask({{"run", "eager"}, {"seconds", eager_time(setup_).count()}}, eager_time(setup_));
    if (const auto* ending = std::get_if<Ending>(&answer)) {
      return {unfinished(failure_of(*ending).message), true};
    }
    if (const auto verdict = unobservable(answer)) return {verdict, true};
    const auto& reply = std::get<JsonNode>(answer);
    EagerEnding ending{.is_lost = reply.flag("hangs"),
                       .lines = reply.map("lines", &JsonNode::integer),
                       .excused = reply.map("excused", &JsonNode::integer)};
    if (const auto stop = reply.find("stop")) ending.shortfall = unfinished(stop->string());
    if (const auto steps = reply.find("steps")) ending.steps = steps->integer();
    return ending;
  }

  /// A run can be compared, and so is recorded, only if it draws eager's random numbers.
  Answer compiled(bool eager_draws) const {
    return ask({{"run", "compiled"},
                {"backend", target_.backend.name},
                {"options", target_.options},
                {"eager_draws", eager_draws},
                {"record", record_.string()},
                {"max_bytes", eager_draws ? setup_.scratch_limit : 0}},
               case_limits({}, setup_).time);
  }

  ScriptJudgement judging() const {
    const Answer answer =
        ask({{"run", "judging"}, {"record", record_.string()}}, overhead_limits(setup_).time);
    if (const auto* ending = std::get_if<Ending>(&answer)) {
      return {inconclusive("the script's judge died", failure_of(*ending).message)};
    }
    if (const auto verdict = unobservable(answer)) return {*verdict};
    const auto& reply = std::get<JsonNode>(answer);
    return {read_judgement(reply), reply.text("probe")};
  }

 private:
  Answer ask(Json request, Seconds time) const {
    request["script"] = script_.string();
    return ask_about_script(request, time, setup_, scratch_);
  }

  const fs::path& script_;
  const Target& target_;
  const Setup& setup_;
  Scratch& scratch_;
  fs::path record_ = scratch_.unique_path("record");
};

/// Whether eager gets past the place at which the compiled run raised.
bool gets_past(const EagerEnding& eager, const JsonNode& compiled) {
  const std::vector<std::int64_t> lines = compiled.map("lines", &JsonNode::integer);
  if (!lines.empty() && std::ranges::count(eager.excused, lines.back()) > 0) return false;
  if (!eager.shortfall) return true;
  const std::int64_t steps = compiled["steps"].integer();
  // Within one step's stretch of the script, its lines tell which came first.
  return eager.steps > steps || (eager.steps == steps && eager.lines > lines);
}

/// The failure of a compiled run that needs no comparison to be seen.
std::optional<Judgement> open_failure(const Answer& answer, const EagerEnding& eager) {
  if (const auto* ending = std::get_if<Ending>(&answer)) {
    if (ending->cause == Ending::Cause::TimeLimit) {
      return Judgement{Verdict::Timeout, "the script hangs"};
    }
    const Failure failure = failure_of(*ending);
    return Judgement{.verdict = Verdict::Crash, .detail = failure.message, .failure = failure};
  }
  const auto& reply = std::get<JsonNode>(answer);
  const auto raised = reply.find("failure");
  if (!raised || reply.find("unsupported") || !gets_past(eager, reply)) return std::nullopt;
  const Failure failure = read_failure(*raised);
  const std::vector<std::int64_t> lines = reply.map("lines", &JsonNode::integer);
  return Judgement{.verdict = reply.flag("own_check") ? Verdict::Mismatch : Verdict::Crash,
                   .detail = fmt::format("line {}: {}: {}", lines.empty() ? 0 : lines.back(),
                                         failure.type, failure.message),
                   .failure = failure};
}

}  // namespace

ScriptJudgement judge_script(const fs::path& script, const Capture& capture, const Target& target,
                             const Setup& setup, Scratch& scratch) {
  const ScriptRuns runs(script, target, setup, scratch);
  // The recorder is slower than eager and can upset a script, so only its success is believed.
  const EagerEnding eager = capture.shortfall ? runs.eager() : EagerEnding{};
  if (eager.is_lost) return {*eager.shortfall};

  const Answer answer = runs.compiled(true);
  // Only eager can show that the script needs what is not promised, which excuses a crash too.
  std::optional<ScriptJudgement> judged;
  if (const auto* reply = std::get_if<JsonNode>(&answer); reply && reply->flag("promises_less")) {
    judged = runs.judging();
    if (judged->judgement.verdict == Verdict::Unsupported) return *judged;
  }
  if (const auto failure = open_failure(answer, eager)) return {*failure};
  if (const auto verdict = unobservable(answer)) return {*verdict};
  const auto& compiled = std::get<JsonNode>(answer);
  ScriptJudgement result = judged ? *judged : runs.judging();
  if (is_failure(result.judgement.verdict)) return result;
  if (const auto refusal = compiled.find("unsupported")) {
    return {{Verdict::Unsupported, refusal->string()}};
  }
  if (compiled.flag("spared_draws")) {
    if (const auto failure = open_failure(runs.compiled(false), eager)) return {*failure};
  }
  if (eager.shortfall) return {*eager.shortfall};
  if (compiled.find("failure")) {
    return {unfinished(fmt::format("{}:{}: an assertion fails in both runs", script.string(),
                                   compiled.map("lines", &JsonNode::integer).back()))};
  }
  return result;
}

}  // namespace conformance
