#include <atomic>

#include <fmt/format.h>

#include "campaign/bundling.h"
#include "campaign/jobs.h"
#include "cli/command.h"
#include "cli/progress.h"
#include "cli/setup_flags.h"
#include "corpus/suite.h"
#include "program/error.h"

namespace conformance {
namespace {

constexpr std::int64_t usual_count = 500;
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
    {
      Progress progress(tally_);
      if (wanted > 0) progress.say(fmt::format("seed {}", seed_));
      run_jobs(
          setup, setup.jobs, [&](Tester& tester) { pack(tester, wanted); },
          [&] { progress.tick(); });
    }
    if (stop_requested()) return ExitStatus::CannotJudge;
    // Jobs may have overshot, and which cases are packed must not depend on them.
    std::vector<std::string> lines;
    std::size_t generated = 0;
    for (auto& [number, line] : lines_) {
      if (number < fixed_.size() || generated++ < wanted) lines.push_back(std::move(line));
    }
    if (lines.empty())
      throw UserError(
          "there is no case that the embedded compiler runs without its eager fallback");
    Scratch scratch;
    const std::uintmax_t bytes = write_bundle(out_, lines, scratch);
    fmt::print(
        "Packed {} into {} ({:.1f} MB), and left out those that need the eager fallback. Copy it, "
        "and start {}/run.\n",
        counted(lines.size(), "case"), out_, bytes / 1e6, out_);
    return ExitStatus::Clean;
  }

 private:
  void pack(Tester& tester, std::size_t wanted) {
    for (std::size_t number = 0;
         (number = claimed_++) < fixed_.size() + (wanted * attempts_per_case);) {
      const bool is_fixed = number < fixed_.size();
      if (!is_fixed && generated_ >= wanted) return;
      std::optional<std::string> line;
      if (is_fixed) {
        line = bundle_line(tester, fixed_[number].name, fixed_[number].program);
      } else if (const auto made = tester.reference().generate(seed_, number - fixed_.size())) {
        line = bundle_line(tester, fmt::format("seed {}, case {}", seed_, number - fixed_.size()),
                           made->program);
      }
      if (!line) continue;
      tally_.add_case();
      generated_ += is_fixed ? 0 : 1;
      const std::scoped_lock lock(mutex_);
      lines_[number] = *std::move(line);
    }
  }

  SetupFlags flags_;
  std::vector<std::string> suites_;
  std::optional<std::size_t> count_;
  std::uint64_t seed_ = fresh_seed();
  std::string out_;

  std::vector<SuiteCase> fixed_;
  std::atomic<std::size_t> claimed_ = 0;
  std::atomic<std::size_t> generated_ = 0;
  Tally tally_;
  std::mutex mutex_;
  std::map<std::size_t, std::string> lines_;
};

}  // namespace

std::unique_ptr<Command> bundle_command() { return std::make_unique<Bundle>(); }

}  // namespace conformance
