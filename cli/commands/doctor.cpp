#include <fmt/format.h>

#include "campaign/tester.h"
#include "cli/command.h"
#include "program/error.h"

namespace conformance {
namespace {

class Doctor : public Command {
 public:
  std::string_view name() const override { return "doctor"; }
  std::string_view purpose() const override { return "Say which back ends work on this machine"; }

  void declare(Arguments& arguments) override {
    arguments.repeated("--backend A[,B...]", "The back ends to try (all that have a fixed name)",
                       backends_);
    arguments.option("--python PATH", "The Python whose PyTorch is under test", python_);
  }

  ExitStatus run() override {
    const Setup setup{
        .targets = targets_named(backends_.empty() ? backend_names() : split_backends(backends_)),
        .python = resolve_python(python_)};
    Scratch scratch;
    Tester tester(setup, scratch);
    ExitStatus status = ExitStatus::Clean;
    for (const Target& target : setup.targets) {
      try {
        const Environment& environment = tester.environment(target);
        fmt::print("{}: works\n", target.backend.name);
        for (const auto& [name, value] : environment) fmt::print("  {}: {}\n", name, value);
      } catch (const EnvironmentError& error) {
        fmt::print("{}\n", error.what());
        if (!target.backend.optional || !backends_.empty()) status = ExitStatus::CannotJudge;
      }
      tester.restart(target);
    }
    return status;
  }

 private:
  std::vector<std::string> backends_;
  std::string python_ = default_python();
};

}  // namespace

std::unique_ptr<Command> doctor_command() { return std::make_unique<Doctor>(); }

}  // namespace conformance
