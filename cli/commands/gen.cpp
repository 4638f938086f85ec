#include <atomic>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "campaign/jobs.h"
#include "cli/progress.h"
#include "cli/setup_flags.h"
#include "cli/summary.h"
#include "generators/statistics/statistics.h"
#include "program/error.h"
#include "program/files.h"
#include "program/json/case.h"
#include "program/json/layout.h"
#include "program/python/source.h"
#include "reports/wording.h"

namespace conformance {
namespace {

class Gen : public Command {
 public:
  std::string_view name() const override { return "gen"; }
  std::string_view purpose() const override { return "Generate programs without testing them"; }

  void declare(Arguments& arguments) override {
    arguments.required("--cases N", "How many",
                       [this](const std::string& text) { count_ = parse_positive(text); });
    arguments.option("--from I", "The number of the first case (0)",
                     [this](const std::string& text) {
                       first_ = parse_unsigned(text) == 0 ? 0 : parse_positive(text);
                     });
    arguments.option("--seed S", "A fresh one, unless given",
                     [this](const std::string& text) { seed_ = parse_unsigned(text); });
    arguments.flag("--stats", "Print the shares of features, and operator by dtype coverage",
                   stats_);
    arguments.option("--out DIR", "Write JSON cases here, instead of printing Python", out_);
    flags_.declare_generator(arguments);
    flags_.declare_jobs(arguments);
    arguments.flag("--json", "Print the summary as JSON", json_);
  }

  ExitStatus run() override {
    const Setup setup = flags_.resolve();
    {
      Progress progress(tally_);
      progress.say(fmt::format("seed {}", seed_));
      run_jobs(
          setup, prints_source() ? 1 : std::min<std::int64_t>(setup.jobs, count_),
          [&](Tester& tester) {
            for (std::int64_t next = 0; (next = claimed_++) < count_;)
              generate(tester, first_ + next);
          },
          [&] {
            if (!prints_source()) progress.tick();
          });
    }
    const Counts counts = tally_.counts();
    if (json_) {
      Json json = Summary{.counts = counts, .seed = seed_}.json();
      if (stats_) json["stats"] = statistics_.json();
      fmt::print("{}", json_document(json));
    } else {
      if (stats_) fmt::print("{}", statistics_.text());
      if (!out_.empty()) fmt::print("Wrote {} to {}.\n", counted(counts.cases, "case"), out_);
    }
    return counts.cases > 0 ? ExitStatus::Clean : ExitStatus::CannotJudge;
  }

 private:
  bool prints_source() const { return out_.empty() && !stats_ && !json_; }

  void save(std::int64_t index, const std::string& text) const {
    const std::string file = fmt::format("{}/case-{:06}.json", out_, index);
    if (std::filesystem::exists(file) && read_file(file) != text) {
      throw UserError(
          fmt::format("{} holds another case; remove it, or choose another --out", file));
    }
    write_file(file, text);
  }

  void generate(Tester& tester, std::int64_t index) {
    const std::optional<Generated> generated = tester.reference().generate(seed_, index);
    const Program* program = generated ? &generated->program : nullptr;
    const std::optional<Trace> trace = program && stats_ ? tester.trace(*program) : Trace{};
    if (!program || !trace) {
      tally_.add_lost_case();
      return;
    }
    tally_.add_case();
    if (prints_source()) fmt::print("# case {}\n{}\n", index, python_source(*program));
    if (!out_.empty()) save(index, print_case(*program));
    if (stats_) {
      const std::scoped_lock lock(mutex_);
      statistics_.add(*program, *trace);
    }
  }

  SetupFlags flags_;
  std::int64_t count_ = 0;
  std::int64_t first_ = 0;
  std::uint64_t seed_ = fresh_seed();
  std::string out_;
  bool stats_ = false;
  bool json_ = false;

  std::atomic<std::int64_t> claimed_ = 0;
  Tally tally_;
  std::mutex mutex_;
  Statistics statistics_;
};

}  // namespace

std::unique_ptr<Command> gen_command() { return std::make_unique<Gen>(); }

}  // namespace conformance
