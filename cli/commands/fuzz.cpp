#include <charconv>

#include <fmt/format.h>

#include "campaign/folder.h"
#include "campaign/fuzzing/chronicle.h"
#include "campaign/fuzzing/fuzzer.h"
#include "campaign/jobs.h"
#include "cli/progress.h"
#include "cli/setup_flags.h"
#include "cli/slurm.h"
#include "cli/summary.h"
#include "program/error.h"
#include "reports/wording.h"

namespace conformance {
namespace {

Shard parse_shard(const std::string& text) {
  const std::size_t slash = text.find('/');
  if (slash == text.npos) throw UserError("expected I/N, such as 0/4");
  const std::uint64_t index = parse_unsigned(text.substr(0, slash));
  const std::int64_t count = parse_positive(text.substr(slash + 1));
  if (index >= count) throw UserError(fmt::format("shards are numbered from 0 to {}", count - 1));
  return {static_cast<std::int64_t>(index), count};
}

double parse_share(const std::string& text) {
  double share = 0;
  const auto [rest, error] = std::from_chars(text.data(), text.data() + text.size(), share);
  const std::string_view unit = rest;
  if (unit == "%") share /= 100;
  const bool is_share = share >= 0 && share <= 1;
  if (error != std::errc{} || !(unit.empty() || unit == "%") || !is_share) {
    throw UserError("expected a share from 0 to 1, such as 0.25 or 25%");
  }
  return share;
}

class Fuzz : public Command {
 public:
  std::string_view name() const override { return "fuzz"; }
  std::string_view purpose() const override {
    return "Run a campaign: generate programs, test them and reduce the failures";
  }

  void declare(Arguments& arguments) override {
    arguments.option("--time TIME", "Stop after this long, reduction included (1m, unless --cases)",
                     [this](const std::string& text) { plan_.time = parse_duration(text); });
    arguments.option("--cases N", "Stop after this many cases",
                     [this](const std::string& text) { plan_.cases = parse_positive(text); });
    arguments.option("--seed S", "The campaign's last seed, or else a fresh one, unless given",
                     [this](const std::string& text) { seed_ = parse_unsigned(text); });
    arguments.option("--shard I/N",
                     "Take every Nth case, starting at case I (a Slurm array task's own)",
                     [this](const std::string& text) { shard_ = parse_shard(text); });
    arguments.flag("--guided", "Keep and mutate the programs that reach new code in the compiler",
                   plan_.guided);
    arguments.option("--coverage FILE", "List the lines of PyTorch's compiler that run",
                     [this](const std::string& text) { plan_.coverage_file = text; });
    arguments.option("--min-judged SHARE",
                     "Exit with 3 if a back end has less of its cases judged than this (0.25)",
                     [this](const std::string& text) { min_judged_ = parse_share(text); });
    arguments.option("--out DIR", "The campaign to start or continue (conformance-out)", out_);
    flags_.declare_targets(arguments);
    flags_.declare_generator(arguments);
    flags_.declare_jobs(arguments);
    arguments.flag("--json", "Print the summary as JSON", json_);
  }

  ExitStatus run() override {
    if (plan_.guided) flags_.default_to("cpu");
    const Setup setup = flags_.resolve();
    if (!plan_.time && !plan_.cases) plan_.time = Seconds(60);
    plan_.shard = shard_ ? *shard_ : slurm_shard();
    Store store(out_);
    plan_.seed = seed_.value_or(store.last_seed().value_or(fresh_seed()));
    store.set_last_seed(plan_.seed);

    const Summary summary = fuzz(setup, store);
    summary.print(json_);
    if (!json_ && summary.status() == ExitStatus::Clean && summary.harvest.findings.empty()) {
      fmt::print("The same command continues this campaign; --time 8h makes a night of it.\n");
    }
    return summary.status();
  }

 private:
  Summary fuzz(const Setup& setup, Store& store) const {
    Tally tally;
    Progress progress(tally);
    const auto [index, count] = plan_.shard;
    progress.say(fmt::format("seed {}, {}{}, into {}", plan_.seed,
                             count > 1 ? fmt::format("shard {}/{}, ", index, count) : "",
                             counted(setup.jobs, "job"), out_));
    Chronicle chronicle(store, tally);
    Triage triage(setup, store, [&](const Finding& finding) {
      progress.announce(finding);
      chronicle.add_finding();
    });
    Fuzzer fuzzer(plan_, store, triage, tally);
    run_jobs(
        setup, std::min<std::int64_t>(setup.jobs, plan_.cases.value_or(setup.jobs)),
        [&](Tester& tester) { fuzzer.run(tester); },
        [&] {
          progress.tick();
          chronicle.tick();
        });
    chronicle.record();
    write_index(store, setup.known);
    return {tally.counts(), triage.harvest(), out_, plan_.seed, min_judged_, fuzzer.lessons()};
  }

  SetupFlags flags_;
  FuzzPlan plan_;
  std::optional<std::uint64_t> seed_;
  std::optional<Shard> shard_;
  std::string out_ = default_campaign_folder;
  double min_judged_ = 0.25;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> fuzz_command() { return std::make_unique<Fuzz>(); }

}  // namespace conformance
