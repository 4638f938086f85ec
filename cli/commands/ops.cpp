#include <fmt/format.h>

#include "cli/command.h"
#include "program/catalogue.h"

namespace conformance {
namespace {

class Ops : public Command {
 public:
  std::string_view name() const override { return "ops"; }
  std::string_view purpose() const override { return "List the operator catalogue"; }
  void declare(Arguments& /*arguments*/) override {}

  ExitStatus run() override {
    for (const Operator& row : catalogue()) fmt::print("{}\n", row.name);
    return ExitStatus::Clean;
  }
};

}  // namespace

std::unique_ptr<Command> ops_command() { return std::make_unique<Ops>(); }

}  // namespace conformance
