#include <fmt/format.h>

#include "campaign/folder.h"
#include "cli/command.h"
#include "cli/progress.h"
#include "cli/setup_flags.h"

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
    for (const std::string& source : sources_) expect_campaign(source);
    Store store(out_);
    const std::size_t before = store.findings().size();
    for (const std::string& source : sources_) {
      if (!std::filesystem::equivalent(source, out_)) merge_folder(store, source, setup.known);
    }
    const std::size_t after = store.findings().size();
    fmt::print("{} has {}, {} more than before. Open {}.\n", out_, counted(after, "finding"),
               after - before, write_index(store, setup.known).string());
    return ExitStatus::Clean;
  }

 private:
  SetupFlags flags_;
  std::vector<std::string> sources_;
  std::string out_;
};

}  // namespace

std::unique_ptr<Command> merge_command() { return std::make_unique<Merge>(); }

}  // namespace conformance
