#include <algorithm>
#include <set>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "campaign/folder.h"
#include "campaign/fuzzing/chronicle.h"
#include "campaign/jobs.h"
#include "campaign/suites/operators_suite.h"
#include "campaign/suites/suite_run.h"
#include "cli/progress.h"
#include "cli/setup_flags.h"
#include "cli/suite_summary.h"
#include "cli/summary.h"
#include "oracles/exact/ulps.h"
#include "program/files.h"
#include "program/json/layout.h"
#include "program/output.h"
#include "reports/html/suite_page.h"
#include "reports/redaction.h"
#include "reports/suite_record.h"

namespace conformance {
namespace {

namespace fs = std::filesystem;

/// What came of a suite.
struct Ran {
  Summary summary;
  std::vector<SuiteResult> results;
  std::map<std::string, Environment> environments;
  bool is_complete = false;
};

std::string file_name_for(const std::string& text) {
  std::string name = text.substr(0, 200);
  std::ranges::replace_if(name, [](unsigned char letter) { return !std::isalnum(letter); }, '_');
  return name;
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
    arguments.list("--ops A[,B...]", "Run only the cases of these operators", operators_);
    arguments.list("--dtypes A[,B...]", "Run only the cases of these dtypes", dtypes_);
    arguments.option("--expect FILE", "Cases that are expected to fail", expect_);
    arguments.option("--write-expect FILE", "Write what does not pass, as a file for --expect",
                     write_expect_);
    arguments.option("--junit FILE", "Write a JUnit report", junit_);
    arguments.option("--page FILE",
                     "Write the table as a page (with several back ends or --out: "
                     "suites/NAME.html in the output folder)",
                     page_);
    arguments.option("--since FILE",
                     "An earlier run's page or --json, to compare with (the page that is replaced)",
                     since_);
    arguments.option("--out DIR", "Reduce the failures to findings in this folder", out_);
    flags_.declare_targets(arguments);
    flags_.declare_jobs(arguments);
    arguments.flag("--json", "Print the summary as JSON", json_);
  }

  ExitStatus run() override {
    const Setup setup = flags_.resolve();
    const ExpectedFailures expected =
        expect_.empty() ? ExpectedFailures{} : ExpectedFailures::load(expect_);
    if (page_.empty() && (setup.targets.size() > 1 || !out_.empty())) page_ = default_page();
    const SuiteRecord earlier = earlier_record();
    const std::vector<SuiteCase> cases = chosen_cases(setup);
    if (!out_.empty() || is_accuracy()) store_.emplace(folder());

    Ran ran = run_cases(setup, cases, expected);
    compare_with(earlier, ran.results);
    const std::vector<ErrorMap> maps = accuracy_.maps();
    write_error_maps(maps);
    json_ ? print_json(ran, maps) : print_text(ran, maps);
    flush_output();
    if (!junit_.empty()) write_file(junit_, junit_xml(suite_, ran.results));
    if (!page_.empty() && !ran.results.empty()) write_page(ran, earlier);
    if (store_) write_index(*store_, setup.known);

    if (!ran.summary.counts.judged_any()) return ExitStatus::CannotJudge;
    if (!ran.is_complete) return ExitStatus::Findings;
    if (!write_expect_.empty()) {
      write_file(write_expect_, expectations(ran.results));
      return ExitStatus::Clean;
    }
    return std::ranges::none_of(ran.results, is_unexpected) ? ExitStatus::Clean
                                                            : ExitStatus::Findings;
  }

 private:
  bool is_accuracy() const { return suite_name(suite_) == AccuracySuite::name; }
  fs::path folder() const { return out_.empty() ? default_campaign_folder : out_; }

  fs::path default_page() const {
    const fs::path suite = fs::absolute(suite_name(suite_)).lexically_normal();
    const fs::path name = (suite.has_filename() ? suite : suite.parent_path()).stem();
    return folder() / suite_pages_folder / (file_name_for(name) + ".html");
  }

  SuiteRecord earlier_record() const {
    if (!since_.empty()) return load_record(since_);
    return fs::is_regular_file(page_) && has_record(read_file(page_)) ? load_record(page_)
                                                                      : SuiteRecord{};
  }

  std::vector<SuiteCase> chosen_cases(const Setup& setup) const {
    const Selection selection(filter_, operators_, dtypes_);
    if (is_accuracy()) return selection.pick(AccuracySuite::cases(), suite_);
    if (suite_name(suite_) != operators_suite) {
      return selection.pick(
          load_suite(suite_, {std::string(AccuracySuite::name), std::string(operators_suite)}),
          suite_);
    }
    const auto note = [](const std::string& text) { fmt::print(stderr, "note: {}\n", text); };
    return selection.pick(operator_cases(setup, selection, note), suite_);
  }

  Ran run_cases(const Setup& setup, const std::vector<SuiteCase>& cases,
                const ExpectedFailures& expected) {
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
    if (chronicle) chronicle->record();
    return {triage ? Summary{tally.counts(), triage->harvest(), out_}
                   : Summary{tally.counts(), {run.unreduced_findings()}},
            run.results(), run.environments(), run.is_complete()};
  }

  void print_json(const Ran& ran, const std::vector<ErrorMap>& maps) const {
    Json json = ran.summary.json();
    add_results(json, ran.results);
    for (const auto& [backend, environment] : ran.environments) {
      if (json["backends"].contains(backend)) json["backends"][backend]["versions"] = environment;
    }
    if (is_accuracy()) json["accuracy"] = maps_to_json(maps);
    json["page"] = page_.empty() || ran.results.empty() ? Json() : Json(page_);
    fmt::print("{}", json_document(json));
  }

  void print_text(const Ran& ran, const std::vector<ErrorMap>& maps) const {
    if (is_accuracy()) {
      fmt::print("{}\n{}{}The maps of the plane are in {}.\n", ulp_table(maps, allowed_ulps),
                 surprises(ran.results), counts_text(ran.summary.counts),
                 (folder() / "accuracy").string());
    } else {
      fmt::print("{}\n{}{}", pass_matrix(ran.results), surprises(ran.results), ran.summary.text());
      if (out_.empty() && !ran.summary.harvest.findings.empty()) {
        fmt::print("With --out DIR these are reduced, and each gets a report.\n");
      }
    }
    if (ran.results.empty() || (page_.empty() && since_.empty())) return;
    fmt::print("\n{}", scores_text(ran.results));
    if (!page_.empty()) fmt::print("The table is in {}.\n", page_);
  }

  void write_error_maps(std::vector<ErrorMap> maps) const {
    std::set<std::string> backends;
    for (ErrorMap& map : maps) {
      map.backend = public_name(map.backend);
      backends.insert(map.backend);
    }
    for (const std::string& backend : backends) {
      write_file(folder() / "accuracy" / (file_name_for(backend) + ".svg"),
                 error_maps_svg(maps, backend, allowed_ulps));
    }
  }

  void write_page(const Ran& ran, const SuiteRecord& earlier) const {
    const fs::path reports =
        out_.empty() ? ""
                     : fs::proximate(folder() / "index.html", fs::absolute(page_).parent_path());
    write_file(page_,
               html::suite_page({suite_name(suite_), ran.results, ran.environments,
                                 ran.summary.harvest.findings, reports, earlier, ran.is_complete}));
  }

  AccuracySuite accuracy_;
  std::optional<Store> store_;
  SetupFlags flags_;
  std::string suite_;
  std::string filter_ = "*";
  std::vector<std::string> operators_;
  std::vector<std::string> dtypes_;
  std::string expect_;
  std::string write_expect_;
  std::string page_;
  std::string since_;
  std::string junit_;
  std::string out_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> run_command() { return std::make_unique<RunSuite>(); }

}  // namespace conformance
