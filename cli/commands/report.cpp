#include <fmt/format.h>

#include "campaign/bundling.h"
#include "campaign/folder.h"
#include "cli/command.h"
#include "cli/setup_flags.h"

namespace conformance {
namespace {

class Report : public Command {
 public:
  std::string_view name() const override { return "report"; }
  std::string_view purpose() const override { return "Write a campaign's index.html"; }

  void declare(Arguments& arguments) override {
    arguments.positional("DIR", "A campaign folder", folder_);
    flags_.declare_known(arguments);
  }

  ExitStatus run() override {
    const Setup setup = flags_.resolve();
    expect_campaign(folder_);
    Store store(folder_);
    absorb_device_results(store);
    fmt::print("Open {}.\n", write_index(store, setup.known).string());
    return ExitStatus::Clean;
  }

 private:
  SetupFlags flags_;
  std::string folder_;
};

}  // namespace

std::unique_ptr<Command> report_command() { return std::make_unique<Report>(); }

}  // namespace conformance
