#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/command.h"
#include "generators/profile.h"

namespace conformance {
namespace {

class Ops : public Command {
 public:
  std::string_view name() const override { return "ops"; }
  std::string_view purpose() const override {
    return "List the operators, with their groups and dtypes";
  }
  void declare(Arguments& /*arguments*/) override {}

  ExitStatus run() override {
    for (const Operator* row : operators_named("@all")) {
      std::vector<DType> dtypes;
      for (const DType dtype : all_dtypes) {
        if (row->dtypes.contains(dtype)) dtypes.push_back(dtype);
      }
      fmt::print("{:40} @{:11} {}\n", row->name, name_of(row->group), fmt::join(dtypes, " "));
    }
    return ExitStatus::Clean;
  }
};

}  // namespace

std::unique_ptr<Command> ops_command() { return std::make_unique<Ops>(); }

}  // namespace conformance
