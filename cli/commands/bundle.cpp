#include <atomic>

#include <fmt/format.h>

#include "campaign/bundling.h"
#include "campaign/jobs.h"
#include "cli/command.h"
#include "cli/progress.h"
#include "cli/setup_flags.h"
#include "corpus/suite.h"
#include "program/error.h"
#include "reports/wording.h"

namespace conformance {
namespace {

constexpr std::int64_t usual_count = 500;
/// Generated cases share a bundle's room equally. Few would fit in fewer bytes than this.
constexpr std::size_t least_share = 3'400;
constexpr std::size_t most_cases = room_for_cases / least_share;
/// For each case wanted, before the profile is taken to have none that the compiler has natively.
constexpr std::int64_t attempts_per_case = 50;

class Bundle : public Command {
 public:
  std::string_view name() const override { return "bundle"; }
  std::string_view purpose() const override { return "Pack cases for a machine with only a GPU"; }

  void declare(Arguments& arguments) override {
    arguments.list("--suite NAME[,NAME...]", "Suites to pack", suites_);
    arguments.option("--cases N", "Generated cases to pack (500, unless there is a suite)",
                     [this](const std::string& text) { count_ = parse_unsigned(text); });
    arguments.option("--seed S", "A fresh one, unless given",
                     [this](const std::string& text) { seed_ = parse_unsigned(text); });
    arguments.required("--out DIR", "The folder to write",
                       [this](const std::string& text) { out_ = text; });
    flags_.declare_generator(arguments);
    flags_.declare_jobs(arguments);
  }

  ExitStatus run() override {
    const Setup setup = flags_.resolve();
    expect_room_for_bundle(out_);
    for (const std::string& suite : suites_) {
      for (SuiteCase& test : load_suite(suite)) {
        if (!test.script.empty())
          throw UserError(suite + " has scripts, which a bundle cannot run");
        fixed_.push_back(std::move(test));
      }
    }
    const std::size_t wanted = count_.value_or(suites_.empty() ? usual_count : 0);
    if (wanted > most_cases)
      throw UserError(fmt::format("a bundle holds at most {} generated cases", most_cases));

    Lines lines = pack(setup, fixed_.size(), fixed_.size(), [&](Tester& tester, std::size_t index) {
      return bundle_line(tester, fixed_[index].name, fixed_[index].program, room_for_cases);
    });
    std::size_t taken = 0;
    for (const std::string& line : lines) taken += line.size();
    if (taken + (wanted * least_share) > room_for_cases) {
      throw UserError(fmt::format(
          "a bundle holds 40 MB, and its suites take {:.1f} MB; ask for fewer suites or cases",
          taken / 1e6));
    }
    if (wanted > 0) fmt::print(stderr, "seed {}\n", seed_);
    const auto generate = [&](Tester& tester, std::size_t index) -> std::optional<std::string> {
      const auto made = tester.reference().generate(seed_, index);
      if (!made) return std::nullopt;
      return bundle_line(tester, fmt::format("seed {}, case {}", seed_, index), made->program,
                         (room_for_cases - taken) / wanted);
    };
    std::ranges::move(pack(setup, wanted, wanted * attempts_per_case, generate),
                      std::back_inserter(lines));
    if (stop_requested()) return ExitStatus::CannotJudge;
    if (lines.empty())
      throw UserError(
          "there is no case that the embedded compiler runs without its eager fallback");
    Scratch scratch;
    const std::uintmax_t bytes = write_bundle(out_, lines, scratch);
    fmt::print(
        "Packed {} into {} ({:.1f} MB), and left out those that are too large or need the eager "
        "fallback. Copy it, and start {}/run.\n",
        counted(lines.size(), "case"), out_, bytes / 1e6, out_);
    return ExitStatus::Clean;
  }

 private:
  using Lines = std::vector<std::string>;

  /// The first `wanted` lines that `make` gives for the numbers below `attempts`.
  Lines pack(const Setup& setup, std::size_t wanted, std::size_t attempts, const auto& make) {
    if (wanted == 0 || stop_requested()) return {};
    std::atomic<std::size_t> claimed = 0;
    std::atomic<std::size_t> count = 0;
    std::mutex mutex;
    std::map<std::size_t, std::string> made;
    const auto job = [&](Tester& tester) {
      for (std::size_t number = 0; count < wanted && (number = claimed++) < attempts;) {
        std::optional<std::string> line = make(tester, number);
        if (!line) continue;
        tally_.add_case();
        ++count;
        const std::scoped_lock lock(mutex);
        made[number] = *std::move(line);
      }
    };
    Progress progress(tally_);
    run_jobs(setup, setup.jobs, job, [&] { progress.tick(); });
    // Jobs may have overshot, and which cases are packed must not depend on them.
    Lines lines;
    for (auto& [number, line] : made) {
      if (lines.size() < wanted) lines.push_back(std::move(line));
    }
    return lines;
  }

  SetupFlags flags_;
  std::vector<std::string> suites_;
  std::optional<std::size_t> count_;
  std::uint64_t seed_ = fresh_seed();
  std::string out_;

  std::vector<SuiteCase> fixed_;
  Tally tally_;
};

}  // namespace

std::unique_ptr<Command> bundle_command() { return std::make_unique<Bundle>(); }

}  // namespace conformance
