#include <algorithm>
#include <set>

#include <fmt/format.h>
#include <fnmatch.h>
#include <nlohmann/json.hpp>

#include "campaign/folder.h"
#include "campaign/fuzzing/chronicle.h"
#include "campaign/jobs.h"
#include "campaign/suites/suite_run.h"
#include "cli/progress.h"
#include "cli/setup_flags.h"
#include "cli/summary.h"
#include "oracles/exact/ulps.h"
#include "program/error.h"
#include "program/files.h"
#include "program/json/layout.h"
#include "reports/redaction.h"

namespace conformance {
namespace {

bool passed(const SuiteResult& result) { return result.judgement.verdict == Verdict::Pass; }
bool is_unexpected(const SuiteResult& result) {
  return !passed(result) && !result.expected_to_fail;
}

/// Each line that is not a pass starts as an expected-failures file would name it.
std::string surprises(const std::vector<SuiteResult>& results) {
  std::string text;
  for (const SuiteResult& result : results) {
    if (is_unexpected(result)) {
      text += fmt::format("{} {}  # {}: {}\n", result.backend, result.test->name,
                          result.judgement.verdict, printable(result.judgement.detail));
    } else if (passed(result) && result.expected_to_fail) {
      text += fmt::format("# {} {} was expected to fail, but passes\n", result.backend,
                          result.test->name);
    }
  }
  return text.empty() ? text : text + '\n';
}

Json results_to_json(const std::vector<SuiteResult>& results) {
  Json list = Json::array();
  for (const SuiteResult& result : results) {
    list.push_back({{"name", result.test->name},
                    {"backend", result.backend},
                    {"verdict", name_of(result.judgement.verdict)},
                    {"detail", result.judgement.detail},
                    {"expected_to_fail", result.expected_to_fail}});
  }
  return list;
}

Json maps_to_json(const std::vector<ErrorMap>& maps) {
  Json list = Json::array();
  for (const ErrorMap& map : maps) {
    list.push_back({{"function", map.function},
                    {"dtype", name_of(map.dtype)},
                    {"backend", map.backend},
                    {"worst_ulps", map.worst()},
                    {"points_off", map.count_above(allowed_ulps)}});
  }
  return list;
}

class RunSuite : public Command {
 public:
  std::string_view name() const override { return "run"; }
  std::string_view purpose() const override { return "Run a fixed conformance suite"; }

  void declare(Arguments& arguments) override {
    arguments.required("--suite NAME", "A shipped suite, a suite file or a folder of cases",
                       [this](const std::string& text) { suite_ = text; });
    arguments.option("--filter GLOB", "Run only the cases with a matching name", filter_);
    arguments.option("--expect FILE", "Cases that are expected to fail", expect_);
    arguments.option("--junit FILE", "Write a JUnit report", junit_);
    arguments.option("--out DIR", "Reduce the failures to findings in this folder", out_);
    flags_.declare_targets(arguments);
    flags_.declare_jobs(arguments);
    arguments.flag("--json", "Print the summary as JSON", json_);
  }

  ExitStatus run() override {
    const Setup setup = flags_.resolve();
    const std::vector<SuiteCase> cases = chosen_cases();
    std::vector<SuiteResult> results;
    if (!out_.empty() || is_accuracy())
      store_.emplace(out_.empty() ? default_campaign_folder : out_);
    const Summary summary = run_cases(setup, cases, results);
    const std::vector<ErrorMap> maps = accuracy_.maps();
    const std::string maps_folder = write_error_maps(maps);
    if (store_) write_index(*store_, setup.known);
    if (json_) {
      Json json = summary.json();
      json["results"] = results_to_json(results);
      if (is_accuracy()) json["accuracy"] = maps_to_json(maps);
      fmt::print("{}", json_document(json));
    } else if (is_accuracy()) {
      fmt::print("{}\n{}{}The maps of the plane are in {}.\n", ulp_table(maps, allowed_ulps),
                 surprises(results), counts_text(summary.counts), maps_folder);
    } else {
      fmt::print("{}\n{}{}", pass_matrix(results), surprises(results), summary.text());
      if (out_.empty() && !summary.harvest.findings.empty()) {
        fmt::print("With --out DIR these are reduced, and each gets a report.\n");
      }
    }
    if (!junit_.empty()) write_file(junit_, junit_xml(suite_, results));
    if (!summary.counts.judged_any()) return ExitStatus::CannotJudge;
    const bool complete = results.size() == cases.size() * setup.targets.size();
    return complete && std::ranges::none_of(results, is_unexpected) ? ExitStatus::Clean
                                                                    : ExitStatus::Findings;
  }

 private:
  bool is_accuracy() const { return suite_name(suite_) == AccuracySuite::name; }

  /// Returns the folder.
  std::string write_error_maps(std::vector<ErrorMap> maps) const {
    const std::string folder = (out_.empty() ? default_campaign_folder : out_) + "/accuracy";
    std::set<std::string> backends;
    for (ErrorMap& map : maps) {
      map.backend = public_name(map.backend);
      backends.insert(map.backend);
    }
    for (const std::string& backend : backends) {
      std::string name = backend.substr(0, 200);
      std::ranges::replace_if(
          name, [](unsigned char letter) { return !std::isalnum(letter); }, '_');
      write_file(fmt::format("{}/{}.svg", folder, name),
                 error_maps_svg(maps, backend, allowed_ulps));
    }
    return folder;
  }

  std::vector<SuiteCase> chosen_cases() const {
    std::vector<SuiteCase> cases = is_accuracy()
                                       ? AccuracySuite::cases()
                                       : load_suite(suite_, {std::string(AccuracySuite::name)});
    const std::string example = cases.empty() ? "" : cases.front().name;
    std::erase_if(cases, [&](const SuiteCase& test) {
      return fnmatch(filter_.c_str(), test.name.c_str(), FNM_EXTMATCH) != 0;
    });
    if (cases.empty()) {
      throw UserError(fmt::format("no case of {} matches '{}'; names look like '{}'", suite_,
                                  filter_, example));
    }
    return cases;
  }

  Summary run_cases(const Setup& setup, const std::vector<SuiteCase>& cases,
                    std::vector<SuiteResult>& results) {
    const ExpectedFailures expected =
        expect_.empty() ? ExpectedFailures{} : ExpectedFailures::load(expect_);
    Tally tally;
    Progress progress(tally);
    std::optional<Chronicle> chronicle;
    std::optional<Triage> triage;
    if (store_ && !is_accuracy()) {
      chronicle.emplace(*store_, tally);
      triage.emplace(setup, *store_, [&](const Finding& finding) {
        progress.announce(finding);
        chronicle->add_finding();
      });
    }
    SuiteRun run(cases, expected, tally, triage ? &*triage : nullptr,
                 is_accuracy() ? &accuracy_ : nullptr);
    run_jobs(
        setup, std::min<std::size_t>(setup.jobs, cases.size()),
        [&](Tester& tester) { run.run(tester); }, [&] { progress.tick(); });
    results = run.results();
    if (chronicle) chronicle->record();
    if (triage) return {tally.counts(), triage->harvest(), out_};
    return {tally.counts(), {run.unreduced_findings()}};
  }

  AccuracySuite accuracy_;
  std::optional<Store> store_;
  SetupFlags flags_;
  std::string suite_;
  std::string filter_ = "*";
  std::string expect_;
  std::string junit_;
  std::string out_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> run_command() { return std::make_unique<RunSuite>(); }

}  // namespace conformance
