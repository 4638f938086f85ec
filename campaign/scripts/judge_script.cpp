#include "campaign/scripts/judge_script.h"

#include <algorithm>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "campaign/scripts/capture.h"
#include "campaign/workers/launch.h"
#include "campaign/workers/outside_causes.h"
#include "campaign/workers/worker.h"
#include "program/json/results.h"

namespace conformance {
namespace {

namespace fs = std::filesystem;

/// One step may compile a whole model, or run it again a dozen times.
constexpr Seconds usual_step_time{600};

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
  /// The steps that raise.
  std::vector<std::int64_t> raising;
};

bool says(const ScriptAnswer& answer, std::string_view key) {
  const auto* reply = std::get_if<JsonNode>(&answer);
  return reply != nullptr && reply->flag(key);
}

/// The verdict if the run ended because the script's values could not be looked at or kept.
std::optional<Judgement> unobservable(const ScriptAnswer& answer) {
  const auto* reply = std::get_if<JsonNode>(&answer);
  if (reply == nullptr || !reply->find("unobservable")) return std::nullopt;
  return inconclusive("the script cannot be watched", reply->text("unobservable"));
}

/// Whether eager gets past the place at which the compiled run raised.
bool gets_past(const EagerEnding& eager, const JsonNode& compiled) {
  const std::vector<std::int64_t> lines = compiled.map("lines", &JsonNode::integer);
  if (!lines.empty() && std::ranges::count(eager.excused, lines.back()) > 0) return false;
  if (!eager.shortfall) return true;
  const std::int64_t steps = compiled["steps"].integer();
  // Within one step's stretch of the script, its lines tell which came first.
  return eager.steps > steps || (eager.steps == steps && eager.lines > lines);
}

/// A folder in which a compiled run leaves its steps for a judging run.
struct RecordFolder {
  ~RecordFolder() {
    std::error_code ignored;
    fs::remove_all(path, ignored);
  }

  fs::path path;
};

class ScriptJudge {
 public:
  ScriptJudge(const ScriptCommand& script, const Target& target, const Setup& setup,
              Scratch& scratch, const ScriptJudging& judging)
      : script_(script), target_(target), setup_(setup), scratch_(scratch), judging_(judging) {}

  ScriptJudgement judge() {
    eager_ = run_eagerly();
    if (eager_.is_lost) return {*eager_.shortfall};
    compare_on(target_.stock);
    if (may_come_from_outside(result_.judgement)) compare_on(target_.stock);
    if (fs::remove(sign_of_fast_toolchain_)) result_.toolchains = Toolchains::Fast;
    if (result_.toolchains == Toolchains::Fast && is_failure(result_.judgement.verdict) &&
        target_.stock == StockToolchain::ForFailures) {
      compare_on(StockToolchain::Always);
      result_.toolchains = Toolchains::Both;
    }
    if (judging_.locates && result_.judgement.verdict == Verdict::Mismatch && !suspects_.empty()) {
      result_.parting = locate();
    }
    return result_;
  }

 private:
  EagerEnding run_eagerly() {
    ScriptProcess process(script_, eager_request(setup_), eager_time(setup_), setup_, scratch_);
    const ScriptAnswer answer = resume(process, "in eager");
    if (const auto* ending = std::get_if<Ending>(&answer)) {
      return {unfinished(failure_of(*ending).message), true};
    }
    if (const auto verdict = unobservable(answer)) return {verdict, true};
    const auto& reply = std::get<JsonNode>(answer);
    result_.notes = reply.map("notes", &JsonNode::string);
    result_.elements = reply["elements"].integer();
    EagerEnding ending{.is_lost = reply.flag("hangs"),
                       .lines = reply.map("lines", &JsonNode::integer),
                       .steps = reply["steps"].integer(),
                       .excused = reply.map("excused", &JsonNode::integer),
                       .raising = reply.map("raising", &JsonNode::integer)};
    if (const auto stop = reply.find("stop")) ending.shortfall = unfinished(stop->string());
    return ending;
  }

  void compare_on(StockToolchain stock) {
    may_be_fast_ = stock != StockToolchain::Always;
    result_.probe.clear();
    Judgement judgement = compare(/*tapes=*/true);
    if (was_upset_ && judgement.verdict == Verdict::Inconclusive && !eager_.shortfall) {
      judgement = compare(/*tapes=*/false);
    }
    may_be_fast_ = target_.stock != StockToolchain::Always;
    expect_disk_space(judgement);
    result_.judgement = std::move(judgement);
  }

  /// Without `tapes` eager's operators go unseen, and so results have only rough bounds.
  Judgement compare(bool tapes) {
    const RecordFolder record{scratch_.unique_path("record")};
    std::optional<ScriptProcess> judge;
    const auto judge_record = [&] {
      if (!judge) {
        const Json request = {{"run", "judging"},
                              {"record", record.path.string()},
                              {"tapes", tapes},
                              {"raising", eager_.raising}};
        judge.emplace(script_, request, step_time(), setup_, scratch_);
      }
      return resume(*judge, "comparing");
    };
    ScriptProcess compiled = on_back_end(
        {{"run", "compiled"}, {"record", record.path.string()}, {"room", setup_.scratch_limit}});
    ScriptAnswer answer = resume(compiled, "compiled");
    // The two take turns, so that a record of any length fits.
    for (; says(answer, "waits"); answer = resume(compiled, "compiled")) {
      if (const ScriptAnswer early = judge_record(); !says(early, "waits")) return read(early);
    }

    const std::optional<Judgement> failure = open_failure(answer);
    // Only eager can show that the script needs what is not promised, which excuses a crash too.
    if (failure && !says(answer, "promises_less") && failure->verdict != Verdict::Mismatch) {
      return *failure;
    }
    if (const auto verdict = unobservable(answer)) return *verdict;
    Judgement judged = read(judge_record());
    if (judged.verdict == Verdict::Unsupported) return judged;
    if (!failure) {
      return is_failure(judged.verdict) ? judged
                                        : conclude(std::get<JsonNode>(answer), std::move(judged));
    }
    // The script shows the failure by itself, but a wrong step says more than its complaint.
    result_.probe.clear();
    const bool are_alike =
        judged.verdict == Verdict::Mismatch && failure->verdict == judged.verdict;
    return are_alike ? judged : *failure;
  }

  /// For a script of which no step has failed.
  Judgement conclude(const JsonNode& compiled, Judgement judged) {
    if (const auto refusal = compiled.find("unsupported")) {
      return {Verdict::Unsupported, refusal->string()};
    }
    if (compiled.flag("spared_draws")) {
      ScriptProcess process = on_back_end({{"run", "drawing"}});
      const ScriptAnswer answer = resume(process, "with its own random numbers");
      if (const auto failure = open_failure(answer)) return *failure;
    }
    if (eager_.shortfall) return *eager_.shortfall;
    if (judged.verdict == Verdict::Pass) judged.detail = compiled.text("caveat");
    if (!compiled.find("failure")) return judged;
    return unfinished(fmt::format("{}:{}: an assertion fails in both runs", script_.path.string(),
                                  compiled.map("lines", &JsonNode::integer).back()));
  }

  std::optional<Parting> locate() {
    ScriptProcess process = on_back_end({{"run", "locating"}, {"suspects", suspects_}});
    const ScriptAnswer answer = resume(process, "finding where values part");
    const auto* reply = std::get_if<JsonNode>(&answer);
    const auto place = reply != nullptr ? reply->find("parting") : std::nullopt;
    if (!place) return std::nullopt;
    return Parting{place->text("module"), place->text("file"), (*place)["line"].integer(),
                   place->text("operation"), place->flag("is_in_backward")};
  }

  /// What a compiled run's end shows without any comparison.
  std::optional<Judgement> open_failure(const ScriptAnswer& answer) const {
    if (const auto* ending = std::get_if<Ending>(&answer)) {
      if (ending->cause == Ending::Cause::TimeLimit) {
        return Judgement{Verdict::Timeout, "the script hangs"};
      }
      if (ending->cause == Ending::Cause::MemoryLimit) return death_of("the script", *ending);
      const Failure failure = failure_of(*ending);
      return Judgement{.verdict = Verdict::Crash, .detail = failure.message, .failure = failure};
    }
    const auto& reply = std::get<JsonNode>(answer);
    const auto raised = reply.find("failure");
    if (!raised || reply.find("unsupported") || !gets_past(eager_, reply)) return std::nullopt;
    const Failure failure = read_failure(*raised);
    const std::vector<std::int64_t> lines = reply.map("lines", &JsonNode::integer);
    return Judgement{.verdict = reply.flag("own_check") ? Verdict::Mismatch : Verdict::Crash,
                     .detail = fmt::format("line {}: {}: {}", lines.empty() ? 0 : lines.back(),
                                           failure.type, failure.message),
                     .failure = failure};
  }

  /// A judging run's last answer.
  Judgement read(const ScriptAnswer& answer) {
    if (const auto* ending = std::get_if<Ending>(&answer)) {
      return death_of("the script's judge", *ending);
    }
    was_upset_ = says(answer, "upset");
    if (const auto verdict = unobservable(answer)) return *verdict;
    const auto& reply = std::get<JsonNode>(answer);
    result_.probe = reply.text("probe");
    result_.unpromised_need = reply.text("need");
    suspects_ = reply.map("suspects", &JsonNode::integer);
    if (const auto count = reply.find("elements")) {
      result_.elements = std::max(result_.elements, count->integer());
    }
    return read_judgement(reply);
  }

  Judgement death_of(const std::string& who, const Ending& ending) const {
    return unjudged_death(who, ending, {step_time(), script_memory(setup_)});
  }

  ScriptProcess on_back_end(Json request) const {
    request["backend"] = target_.backend.name;
    request["layer"] = target_.extent.layer;
    request["options"] = target_.options;
    if (may_be_fast_) request["fast_toolchain"] = sign_of_fast_toolchain_.string();
    return {script_, request, step_time(), setup_, scratch_};
  }

  ScriptAnswer resume(ScriptProcess& process, const std::string& stage) const {
    if (!judging_.narrate) return process.resume(judging_.deadline);
    judging_.narrate(stage);
    return process.resume(judging_.deadline, [&](const std::string& place) {
      judging_.narrate(place.empty() ? stage : fmt::format("{}, {}", stage, place));
    });
  }

  Seconds step_time() const { return setup_.time_limit.value_or(usual_step_time); }

  const ScriptCommand& script_;
  const Target& target_;
  const Setup& setup_;
  Scratch& scratch_;
  const ScriptJudging& judging_;
  EagerEnding eager_;
  ScriptJudgement result_;
  /// The calls that a mismatch comes from.
  std::vector<std::int64_t> suspects_;
  /// The script has raised in the judging run, perhaps only because of the tape.
  bool was_upset_ = false;
  bool may_be_fast_ = false;
  /// A run makes this file before it runs code from a fast toolchain, which it may not survive.
  fs::path sign_of_fast_toolchain_ = scratch_.unique_path("fast");
};

}  // namespace

ScriptJudgement judge_script(const ScriptCommand& script, const Target& target, const Setup& setup,
                             Scratch& scratch, const ScriptJudging& judging) {
  Setup installed = setup;
  installed.python = python_for(target.backend, setup);
  installed.targets = {target};
  return ScriptJudge(script, target, installed, scratch, judging).judge();
}

}  // namespace conformance
