#include "campaign/reducing/script_search.h"

#include <algorithm>
#include <memory>

#include <nlohmann/json.hpp>

#include "campaign/reducing/script_editor.h"
#include "campaign/reducing/script_failure.h"
#include "campaign/scripts/subject.h"
#include "campaign/triage/cause.h"
#include "campaign/triage/draft.h"
#include "program/error.h"
#include "program/json/case.h"

namespace conformance {
namespace {

constexpr std::int64_t few_elements = 1 << 16;
constexpr std::size_t few_operators = 32;
/// An edit can make a loop endless, and that must not cost the whole time limit.
constexpr Seconds least_patience{20};

enum class Size { Small, Any };

struct Candidate {
  ScriptDraft draft;
  /// Set by its trial, on whichever job makes that.
  std::shared_ptr<std::string> probe = std::make_shared<std::string>();
};

class ScriptSearch {
 public:
  ScriptSearch(Tester& tester, const Target& target, Workbench& workbench, Finding failure,
               const std::string& draft)
      : tester_(tester),
        target_(target),
        workbench_(workbench),
        editor_(tester.setup(), tester.scratch()),
        setup_(tester.setup()),
        failure_(std::move(failure)),
        best_(editor_.open(draft)) {}

  std::optional<Finding> run() {
    const Candidate whole{best_};
    const Clock::time_point began = Clock::now();
    Judgement judgement = trial_of(whole, hasty_).run(tester_);
    if (!keeps_failure()(judgement) && !imports_.empty()) {
      // The script may set variables before an import, or a library compile as it is imported.
      imports_.clear();
      judgement = trial_of(whole, hasty_).run(tester_);
    }
    if (!keeps_failure()(judgement)) return std::nullopt;
    if (judgement.verdict != Verdict::Timeout) {
      setup_.time_limit = std::max<Seconds>(least_patience, 4 * (Clock::now() - began));
    }
    accept(whole, judgement);
    if (auto finding = search_on(cheapest_layer())) return finding;
    // The search has slipped to a failure that the target itself does not have.
    accept(whole, judgement);
    return search_on(target_);
  }

 private:
  Target cheapest_layer() {
    const std::vector<std::string>& layers = tester_.declaration(target_).layers;
    for (std::size_t index = 0; index + 1 < layers.size(); ++index) {
      const Target layer{target_.backend, target_.options, 1, {layers[index]}};
      if (workbench_.attempt(trial_of({best_}, layer), keeps_failure())) return layer;
    }
    return hasty_;
  }

  /// Nothing if the result does not fail on the target itself.
  std::optional<Finding> search_on(const Target& layer) {
    const std::vector<ScriptEdit> edits = editor_.edits();
    for (bool progress = true; progress;) {
      progress = false;
      for (const ScriptEdit& edit : edits) {
        if (!apply(edit, layer)) continue;
        progress = true;
        if (auto finding = as_program(Size::Small)) return finding;
      }
    }
    if (auto finding = as_program(Size::Any)) return finding;
    return as_script(layer);
  }

  bool apply(const ScriptEdit& edit, const Target& layer) {
    const auto attempt = [&](std::deque<Candidate>& next) {
      std::vector<Trial> trials;
      trials.reserve(next.size());
      for (const Candidate& candidate : next) trials.push_back(trial_of(candidate, layer));
      workbench_.expect(trials);
      return workbench_.attempt(trials.front(), [&](const Judgement& judgement) {
        if (!keeps_failure()(judgement)) return false;
        accept(next.front(), judgement);
        return true;
      });
    };
    const auto prepare = [&](SiteRange sites) -> std::optional<Candidate> {
      std::optional<ScriptDraft> draft = editor_.apply(best_, edit, sites);
      if (!draft || draft->script == best_.script) return std::nullopt;
      return Candidate{*std::move(draft)};
    };
    const Sweep<Candidate> sweep{[&] { return editor_.count_sites(best_, edit); }, prepare, attempt,
                                 workbench_.window()};
    if (!edit.is_choice) return sweep.run();
    bool progress = false;
    while (sweep.choose()) progress = true;
    return progress;
  }

  std::function<bool(const Judgement&)> keeps_failure() const {
    return
        [this](const Judgement& found) { return same_script_failure(failure_.judgement, found); };
  }

  void accept(const Candidate& candidate, const Judgement& judgement) {
    best_ = candidate.draft;
    failure_.script = best_.script;
    describe_script(failure_, {judgement, *candidate.probe});
    failure_.origins = editor_.locate(best_, {Origin{}});
    workbench_.keep_script(failure_, best_.state, best_.left);
  }

  ScriptCommand command_of(const ScriptDraft& draft) const {
    return {.path = folder_ / failure_.source, .text = draft.guarded, .imports = imports_};
  }

  Trial trial_of(const Candidate& candidate, const Target& layer) const {
    const auto run = [script = command_of(candidate.draft), probe = candidate.probe, layer,
                      setup = setup_](Tester& job) {
      try {
        ScriptJudgement result = judge_script(script, layer, setup, job.scratch());
        *probe = std::move(result.probe);
        return result.judgement;
      } catch (const UserError& error) {
        return Judgement{Verdict::Invalid, error.what()};
      }
    };
    return {digest_of(layer.backend.name + layer.extent.layer + candidate.draft.script), run};
  }

  std::optional<Finding> as_program(Size size) {
    Capture capture;
    try {
      capture = capture_script(command_of(best_), setup_, tester_.scratch());
    } catch (const UserError&) {
      return std::nullopt;
    }
    if (!capture.program || (size == Size::Small && !is_small(*capture.program)))
      return std::nullopt;
    const Program& program = *capture.program;
    // This one stands for the statements that have no result.
    capture.origins.emplace_back();
    std::optional<Finding> finding;
    workbench_.attempt(
        {digest_of(print_case(program)),
         [program, target = target_](Tester& job) { return job.test(program, target).judgement; }},
        [&](const Judgement& judgement) {
          if (!keeps_failure()(judgement)) return false;
          finding = draft_finding(tester_, target_, program, judgement, failure_.source);
          finding->origins = editor_.locate(best_, capture.origins);
          return true;
        });
    return finding;
  }

  std::optional<Finding> as_script(const Target& layer) {
    const ScriptJudgement last = judge_script(command_of(best_), target_, tester_.setup(),
                                              tester_.scratch(), {.locates = true});
    if (!keeps_failure()(last.judgement)) return std::nullopt;
    Finding finding = failure_;
    // Where that decides whose bug it is, the report and the reproducer are of the layer.
    if (finding.rules.trackers.contains(layer.extent.layer)) {
      finding.first_failing_layer = layer.extent.layer;
    }
    describe_script(finding, last);
    if (const auto& parting = last.parting) {
      finding.origins =
          editor_.locate(best_, {{"", parting->module, parting->file, parting->line}});
    }
    finding.unreduced = false;
    return finding;
  }

  Tester& tester_;
  const Target& target_;
  const Target hasty_ = target_.with(StockToolchain::Never);
  Workbench& workbench_;
  ScriptEditor editor_;
  Setup setup_;
  /// Of the best draft.
  Finding failure_;
  ScriptDraft best_;
  /// Loaded once for all drafts.
  std::vector<std::string> imports_ = best_.imports;
  /// Drafts run away from the user's folder, as a reproducer will.
  std::filesystem::path folder_ = tester_.scratch().unique_path("drafts");
};

}  // namespace

bool is_small(const Program& program) {
  std::int64_t elements = 0;
  for (const Storage& storage : program.storages) elements += storage.data.size();
  return elements <= few_elements && operator_count(program) <= few_operators;
}

std::optional<std::string> first_draft(Tester& tester, const ScriptCommand& script,
                                       const std::string& suspect) {
  const Json request = {{"run", "survey"}, {"suspect", suspect}};
  const auto answer = ask_about_script(script, request, tester.setup(), tester.scratch());
  const auto* reply = std::get_if<JsonNode>(&answer);
  if (reply == nullptr) return std::nullopt;
  return reply->text("draft");
}

std::optional<Finding> reduce_script(Tester& tester, const Target& target, Workbench& workbench,
                                     const Finding& failure, const std::string& draft) {
  return ScriptSearch(tester, target, workbench, failure, draft).run();
}

}  // namespace conformance
