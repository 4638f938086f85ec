#include <algorithm>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "campaign/bisection/bisection.h"
#include "campaign/folder.h"
#include "campaign/ledger.h"
#include "campaign/options.h"
#include "campaign/triage/finding_folder.h"
#include "cli/chosen_finding.h"
#include "cli/command.h"
#include "cli/setup_flags.h"
#include "cli/summary.h"
#include "program/error.h"
#include "program/json/layout.h"
#include "reports/markup.h"
#include "reports/wording.h"

namespace conformance {
namespace {

/// A closed terminal must not stop the work, least of all the checkout's way home.
void say(const std::string& line) { std::fputs((printable(line) + '\n').c_str(), stderr); }

ExitStatus status_of(Conclusion conclusion) {
  switch (conclusion) {
    case Conclusion::Found: return ExitStatus::Clean;
    case Conclusion::WrongEnds: return ExitStatus::BadUsage;
    case Conclusion::Range:
    case Conclusion::Unjudged:
    case Conclusion::Interrupted: break;
  }
  return ExitStatus::CannotJudge;
}

/// A failure that comes and goes can have passed by luck.
bool is_flaky(const Finding& finding, const Bisection& bisection) {
  return finding.status == Status::Flaky ||
         std::ranges::count(bisection.attempts, Recurrence::Flaky, &Attempt::recurrence) > 0;
}

Json to_json(const Finding& finding, const Bisection& bisection) {
  const Attempt* good = bisection.last_good();
  const bool found = bisection.conclusion == Conclusion::Found;
  Json json = {{"id", finding.id},
               {"outcome", name_of(bisection.conclusion)},
               {"first_bad", found ? Json(bisection.candidates.front()) : Json()},
               {"last_good", good ? Json(good->name) : Json()},
               {"candidates", bisection.candidates},
               {"flaky", is_flaky(finding, bisection)},
               {"explanation", text_or_null(bisection.explanation)},
               {"tried", Json::array()}};
  for (const Attempt& attempt : bisection.attempts) {
    json["tried"].push_back({{"name", attempt.name},
                             {"description", text_or_null(attempt.description)},
                             {"result", name_of(attempt.recurrence)},
                             {"reason", text_or_null(attempt.reason)}});
  }
  return json;
}

class Bisect : public Command {
 public:
  std::string_view name() const override { return "bisect"; }
  std::string_view purpose() const override {
    return "Find the first release or commit that has a finding";
  }

  void declare(Arguments& arguments) override {
    arguments.positional("DIR", "A campaign folder. The finding's command or script is executed",
                         folder_);
    arguments.positional("ID", "A finding's id, or the start of it", id_);
    arguments.repeated("--python PATH",
                       "The installations, the oldest first; or the one that uses the checkout",
                       pythons_);
    arguments.default_from("--python", "CONFORMANCE_PYTHON");
    arguments.option("--checkout DIR", "A clean git checkout of the compiler", checkout_);
    arguments.option("--good REV", "A commit on which the finding passes", good_);
    arguments.option("--bad REV", "A later commit on which it fails", bad_);
    arguments.option("--build COMMAND", "A shell command that builds a commit, run in the checkout",
                     build_);
    arguments.repeated("--option KEY=VALUE", "Override the finding's own options", options_);
    flags_.declare_known(arguments);
    flags_.declare_limits(arguments);
    arguments.flag("--json", "Print the result as JSON", json_);
  }

  ExitStatus run() override {
    expect_one_way();
    std::vector<std::filesystem::path> pythons;
    for (const std::string& python : pythons_) pythons.push_back(resolve_python(python));
    Setup setup = flags_.resolve();
    if (!pythons.empty()) setup.python = pythons.back();
    expect_campaign(folder_);
    Store store(folder_);
    const Quarry quarry = quarry_of(chosen_finding(store, id_), std::move(setup));
    const std::filesystem::path keep = store.folder() / "bisect" / quarry.finding.id;

    std::optional<Checkout> checkout;
    if (by_commit()) checkout.emplace(checkout_, build_, keep, say);
    const Bisection bisection = checkout ? bisect_commits(quarry, *checkout, good_, bad_, say)
                                         : bisect_pythons(quarry, pythons, say);
    const std::string json = json_document(to_json(quarry.finding, bisection));
    // The answer may have taken hours. It must outlast a full disk, and not wait for another build.
    std::fputs((json_ ? json : text(quarry.finding, bisection)).c_str(), stdout);
    std::fflush(stdout);
    std::filesystem::create_directories(keep);
    Ledger(store.folder()).write(keep / "result.json", json);
    record(store, quarry, bisection);
    if (checkout) checkout->go_home();
    return status_of(bisection.conclusion);
  }

 private:
  bool by_commit() const { return !checkout_.empty(); }

  void expect_one_way() const {
    if (by_commit()) {
      if (good_.empty() || bad_.empty()) throw UserError("--checkout needs --good and --bad");
      if (pythons_.size() > 1) throw UserError("--checkout takes at most one --python");
    } else if (!good_.empty() || !bad_.empty() || !build_.empty()) {
      throw UserError("--good, --bad and --build need --checkout");
    } else if (pythons_.size() < 2) {
      throw UserError(
          "bisect needs two or more --python, the oldest first, or --checkout DIR --good REV "
          "--bad REV --build COMMAND");
    }
  }

  Quarry quarry_of(Finding finding, Setup setup) const {
    setup.targets = targets_named({finding.backend});
    deal_options(options_, setup);
    // A tester starts its setup's targets at once, and this one may not start on every commit.
    Target target = std::exchange(setup.targets, {}).front();
    target.options.insert(finding.options.begin(), finding.options.end());
    if (!by_commit() && !target.backend.runs_on_python()) {
      throw UserError(
          fmt::format("{} is a finding of {}, which --python does not change; use "
                      "--checkout",
                      finding.id, printable(finding.backend)));
    }
    return {std::move(finding), std::move(target), std::move(setup)};
  }

  /// The status stays, since it is about the present and these are the past.
  void record(Store& store, const Quarry& quarry, const Bisection& bisection) const {
    Finding finding = quarry.finding;
    const auto file = [&](const std::string& release, const std::string& result) {
      store.record_replay(finding.id, release, finding.releases[release] = result);
    };
    const bool concluded =
        bisection.conclusion == Conclusion::Found || bisection.conclusion == Conclusion::Range;
    for (const Attempt& attempt : bisection.attempts) {
      // A report needs only the two commits that border on the change.
      const bool borders = concluded && (&attempt == bisection.last_good() ||
                                         attempt.name == bisection.candidates.back());
      if (attempt.release.empty() || (by_commit() && !borders)) continue;
      file(attempt.release, std::string(name_of(attempt.recurrence)));
    }
    if (by_commit() && concluded && options_.empty()) {
      std::vector<std::string> hashes(bisection.candidates.size());
      std::ranges::transform(bisection.candidates, hashes.begin(), short_hash);
      file("the first bad commit",
           fmt::format("{}{}", hashes.size() > 1 ? "one of " : "", fmt::join(hashes, ", ")));
    }
    finding.known = quarry.setup.known.label(finding);
    refresh_report(finding_folder(store.folder(), finding), finding);
    write_index(store, quarry.setup.known);
  }

  std::string label(const Attempt& attempt) const {
    const std::string name = by_commit() ? short_hash(attempt.name) : attempt.name;
    return printable(
        attempt.description.empty() ? name : fmt::format("{} ({})", name, attempt.description));
  }

  std::string text(const Finding& finding, const Bisection& bisection) const {
    const char* noun = by_commit() ? "commit" : "installation";
    const std::vector<std::string>& candidates = bisection.candidates;
    std::string text;
    switch (bisection.conclusion) {
      case Conclusion::WrongEnds:
      case Conclusion::Unjudged: return printable(bisection.explanation) + '\n';
      case Conclusion::Interrupted:
        if (candidates.empty()) return "Interrupted.\n";
        return fmt::format("Interrupted with {} left. To go on, use --good {} --bad {}.\n",
                           counted(candidates.size(), noun),
                           short_hash(bisection.last_good()->name), short_hash(candidates.back()));
      case Conclusion::Found:
        text = fmt::format("The first bad {} is {}.\n", noun,
                           label(*bisection.attempt(candidates.front())));
        break;
      case Conclusion::Range:
        text = fmt::format(
            "The first bad {} is one of these {}, of which only the last could be "
            "judged:\n",
            noun, candidates.size());
        for (const std::string& name : candidates)
          text += "  " + label(*bisection.attempt(name)) + '\n';
        break;
    }
    const Attempt* good = bisection.last_good();
    text += good ? fmt::format("The finding passes on {}.\n", label(*good))
                 : "The finding passes on none before it, so the bug may be older.\n";
    if (is_flaky(finding, bisection)) {
      text += "It is flaky, so a pass may have been luck, and the bug may be older.\n";
    }
    return text;
  }

  SetupFlags flags_;
  std::string folder_;
  std::string id_;
  std::vector<std::string> pythons_;
  std::string checkout_;
  std::string good_;
  std::string bad_;
  std::string build_;
  std::vector<std::string> options_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> bisect_command() { return std::make_unique<Bisect>(); }

}  // namespace conformance
