#include <fmt/format.h>

#include "campaign/folder.h"
#include "cli/command.h"
#include "cli/setup_flags.h"
#include "program/error.h"
#include "reports/wording.h"

namespace conformance {
namespace {

class Merge : public Command {
 public:
  std::string_view name() const override { return "merge"; }
  std::string_view purpose() const override { return "Join campaign folders"; }

  void declare(Arguments& arguments) override {
    arguments.positionals("DIR", "The campaigns to take in", sources_);
    arguments.required("--out DIR", "The campaign to create or add to",
                       [this](const std::string& text) { out_ = text; });
    flags_.declare_known(arguments);
  }

  ExitStatus run() override {
    const Setup setup = flags_.resolve();
    const std::size_t given = sources_.size();
    keep_sound(expect_campaign);
    if (sources_.empty()) return ExitStatus::BadUsage;
    Store store(out_);
    const std::size_t before = store.findings().size();
    keep_sound([&](const std::string& source) {
      if (!std::filesystem::equivalent(source, out_)) merge_folder(store, source, setup.known);
    });
    const std::size_t after = store.findings().size();
    fmt::print("{} has {}, {} more than before. Open {}.\n", out_, counted(after, "finding"),
               after - before, write_index(store, setup.known).string());
    if (sources_.size() == given) return ExitStatus::Clean;
    throw UserError(fmt::format("merged only {} of {}", sources_.size(), counted(given, "folder")));
  }

 private:
  /// Drops the sources that `step` fails on, so that a bad one does not cost the others.
  void keep_sound(const std::function<void(const std::string&)>& step) {
    std::erase_if(sources_, [&](const std::string& source) {
      try {
        step(source);
        return false;
      } catch (const std::runtime_error& error) {
        fmt::print(stderr, "conformance: skipped {}: {}\n", source, error.what());
        return true;
      }
    });
  }

  SetupFlags flags_;
  std::vector<std::string> sources_;
  std::string out_;
};

}  // namespace

std::unique_ptr<Command> merge_command() { return std::make_unique<Merge>(); }

}  // namespace conformance
