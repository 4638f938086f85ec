#include "campaign/replay.h"

#include <algorithm>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "campaign/folder.h"
#include "campaign/jobs.h"
#include "campaign/options.h"
#include "campaign/triage/finding_folder.h"
#include "cli/progress.h"
#include "cli/setup_flags.h"
#include "cli/summary.h"
#include "program/error.h"
#include "program/json/layout.h"
#include "reports/markup.h"
#include "reports/wording.h"

namespace conformance {
namespace {

/// A finding, and what it did on each installation that bears on it.
struct Row {
  Finding finding;
  Target target;
  std::vector<Replay> replays;
  /// Why it could not run on some installation. The other findings still can.
  std::optional<std::string> obstacle;
  /// It passed last on a build or with options that say nothing of its status.
  bool passes_elsewhere = false;

  bool fails_anywhere() const {
    return std::ranges::any_of(replays, still_fails, &Replay::recurrence);
  }
};

std::string table(const std::vector<Row>& rows) {
  std::vector<std::string> releases;
  for (const Row& row : rows) {
    for (const Replay& replay : row.replays) {
      if (std::ranges::count(releases, replay.release) == 0) releases.push_back(replay.release);
    }
  }
  std::string text = fmt::format("{:8}{:12}", "id", "status");
  for (const std::string& release : releases) text += fmt::format("{:16} ", printable(release));
  text += "title\n";
  for (const auto& [finding, target, replays, obstacle, passes_elsewhere] : rows) {
    text += fmt::format("{:8}{:12}", finding.id, name_of(finding.status));
    for (const std::string& release : releases) {
      const auto replay = std::ranges::find(replays, release, &Replay::release);
      text += fmt::format("{:{}} ", replay == replays.end() ? "" : name_of(replay->recurrence),
                          std::max<std::size_t>(16, release.size()));
    }
    text += printable(finding.title) + '\n';
  }
  return text;
}

class ReplayFindings : public Command {
 public:
  std::string_view name() const override { return "replay"; }
  std::string_view purpose() const override { return "Retest a campaign's findings"; }

  void declare(Arguments& arguments) override {
    arguments.positional("DIR", "A campaign folder. Its exec: commands and scripts are executed",
                         folder_);
    arguments.repeated("--python PATH",
                       "An installation to test; the last one given decides a finding's status",
                       pythons_);
    arguments.repeated("--backend A[,B...]", "Only the findings of these back ends", backends_);
    arguments.repeated("--option [BACKEND:]KEY=VALUE",
                       "Override a finding's own options; its status then stays", options_);
    flags_.declare_known(arguments);
    flags_.declare_limits(arguments);
    flags_.declare_jobs(arguments);
    arguments.flag("--json", "Print the summary as JSON", json_);
  }

  ExitStatus run() override {
    Setup setup = flags_.resolve();
    std::vector<std::filesystem::path> pythons;
    for (const std::string& python : pythons_) pythons.push_back(resolve_python(python));
    if (pythons.empty()) pythons.push_back(setup.python);
    expect_campaign(folder_);
    Store store(folder_);
    std::vector<Row> rows = chosen_rows(store, setup);
    for (const auto& python : pythons) {
      setup.python = python;
      replay_all(setup, rows, /*python_only=*/&python != &pythons.back());
    }
    Summary summary{.counts = tally_.counts(), .folder = folder_};
    for (Row& row : rows) {
      record(store, row, setup.known);
      if (row.fails_anywhere()) summary.harvest.findings.push_back(row.finding);
    }
    write_index(store, setup.known);
    print(summary, rows);
    ExitStatus status = rows.empty() ? ExitStatus::Clean : summary.status();
    for (const Row& row : rows) {
      if (!row.obstacle) continue;
      fmt::print(stderr, "{} was not replayed: {}\n", row.finding.id, *row.obstacle);
      if (status == ExitStatus::Clean) status = ExitStatus::CannotJudge;
    }
    return status;
  }

 private:
  std::vector<Row> chosen_rows(const Store& store, Setup setup) const {
    std::vector<Finding> findings = store.findings();
    const std::vector<std::string> chosen = split_backends(backends_);
    for (const std::string& name : chosen) find_backend(name);
    std::erase_if(findings, [&](const Finding& finding) {
      return !chosen.empty() && std::ranges::count(chosen, finding.backend) == 0;
    });
    std::vector<std::string> names(findings.size());
    std::ranges::transform(findings, names.begin(), &Finding::backend);
    std::vector<Row> rows;
    setup.targets = targets_named(names);
    if (!names.empty()) deal_options(options_, setup);
    for (const Target& target : setup.targets) {
      for (const Finding& finding : findings) {
        if (finding.backend != target.backend.name) continue;
        rows.push_back({finding, target});
        rows.back().target.options.insert(finding.options.begin(), finding.options.end());
      }
    }
    return rows;
  }

  void replay_all(const Setup& setup, std::vector<Row>& rows, bool python_only) {
    Progress progress(tally_);
    std::atomic<std::size_t> claimed = 0;
    const auto job = [&](Tester& tester) {
      for (std::size_t next = 0; (next = claimed++) < rows.size();) {
        Row& row = rows[next];
        if (python_only && !row.target.backend.runs_on_python()) continue;
        try {
          row.replays.push_back(replay(tester, row.target, row.finding));
        } catch (const EnvironmentError& error) {
          row.obstacle = error.what();
          continue;
        }
        tally_.add(row.target.backend.name, row.replays.back().result, row.finding.id);
        tally_.add_case();
      }
    };
    run_jobs(setup, std::min<std::size_t>(setup.jobs, rows.size()), job, [&] { progress.tick(); });
  }

  static void record(Store& store, Row& row, const KnownBugs& known) {
    Finding& finding = row.finding;
    for (const Replay& replay : row.replays) {
      finding.releases[replay.release] = name_of(replay.recurrence);
      store.record_replay(finding.id, replay.release, finding.releases[replay.release]);
    }
    // An interrupted replay may not have reached the installation that decides.
    if (!row.replays.empty() && !row.obstacle && !stop_requested()) {
      const Replay& last = row.replays.back();
      if (decides_status(last, store.targets_of(finding.id))) {
        finding.status = status_after(finding.status, last.recurrence);
        store.set_status(finding.id, finding.status);
      } else {
        row.passes_elsewhere =
            last.recurrence == Recurrence::Passes && finding.status != Status::Fixed;
      }
    }
    finding.known = known.label(finding);
    refresh_report(finding_folder(store.folder(), finding), finding);
  }

  void print(const Summary& summary, const std::vector<Row>& rows) const {
    if (!json_) {
      fmt::print("{}{} of {} still failing.\n", rows.empty() ? "" : table(rows) + '\n',
                 summary.harvest.findings.size(), counted(rows.size(), "finding"));
      if (const auto count = std::ranges::count(rows, true, &Row::passes_elsewhere)) {
        fmt::print(
            "Not marked as fixed, since the pass was on a changed build or with other "
            "options: {}.\n",
            counted(count, "finding"));
      }
      return;
    }
    Json json = summary.json();
    json["replayed"] = Json::array();
    for (const Row& row : rows) json["replayed"].push_back(summary.json(row.finding));
    fmt::print("{}", json_document(json));
  }

  SetupFlags flags_;
  std::string folder_;
  std::vector<std::string> pythons_;
  std::vector<std::string> backends_;
  std::vector<std::string> options_;
  bool json_ = false;
  Tally tally_;
};

}  // namespace

std::unique_ptr<Command> replay_command() { return std::make_unique<ReplayFindings>(); }

}  // namespace conformance
