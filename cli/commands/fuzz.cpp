#include <fmt/format.h>

#include "campaign/fuzzer.h"
#include "campaign/jobs.h"
#include "cli/progress.h"
#include "cli/setup_flags.h"
#include "cli/summary.h"
#include "program/error.h"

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
    arguments.option("--shard I/N", "Take every Nth case, starting at case I",
                     [this](const std::string& text) { plan_.shard = parse_shard(text); });
    arguments.option("--out DIR", "The campaign to start or continue (conformance-out)", out_);
    flags_.declare_targets(arguments);
    flags_.declare_generator(arguments);
    flags_.declare_jobs(arguments);
    arguments.flag("--json", "Print the summary as JSON", json_);
  }

  ExitStatus run() override {
    const Setup setup = flags_.resolve();
    if (!plan_.time && !plan_.cases) plan_.time = Seconds(60);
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
    progress.say(fmt::format("seed {}, {}, into {}", plan_.seed, counted(setup.jobs, "job"), out_));
    Triage triage(setup, store, [&](const Finding& finding) { progress.announce(finding); });
    Fuzzer fuzzer(plan_, store, triage, tally);
    run_jobs(
        setup, std::min<std::int64_t>(setup.jobs, plan_.cases.value_or(setup.jobs)),
        [&](Tester& tester) { fuzzer.run(tester); }, [&] { progress.tick(); });
    return {tally.counts(), triage.harvest(), out_, plan_.seed};
  }

  SetupFlags flags_;
  FuzzPlan plan_;
  std::optional<std::uint64_t> seed_;
  std::string out_ = default_campaign_folder;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> fuzz_command() { return std::make_unique<Fuzz>(); }

}  // namespace conformance
