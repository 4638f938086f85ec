#include <cstring>

#include <fmt/format.h>
#include <unistd.h>

#include "campaign/options.h"
#include "cli/command.h"
#include "program/error.h"
#include "program/installation.h"

namespace conformance {
namespace {

class Compile : public Command {
 public:
  std::string_view name() const override { return "compile"; }
  std::string_view purpose() const override { return "Print a stage of the embedded compiler"; }

  void declare(Arguments& arguments) override {
    arguments.positional("FILE", "A JSON case", file_);
    arguments.required("--emit STAGE", "The stage to print",
                       [this](const std::string& text) { stage_ = text; });
    arguments.repeated("--option KEY=VALUE", "Set one of the compiler's switches", options_);
  }

  /// The compiler is linked only into its worker, which takes over this process.
  ExitStatus run() override {
    Setup setup{.targets = targets_named({stage_ == "cuda" ? "cuda-sim" : "cpu"})};
    deal_options(options_, setup);
    const Target& target = setup.targets.front();
    std::vector<std::string> words = {installed_program(target.backend.program), "--emit", stage_,
                                      file_};
    for (const auto& [key, value] : target.options) words.push_back(key + "=" + value);
    std::vector<char*> pointers(words.size() + 1);
    for (std::size_t index = 0; index < words.size(); ++index)
      pointers[index] = words[index].data();
    execv(pointers[0], pointers.data());
    throw EnvironmentError(fmt::format("cannot start {}: {}", words[0], std::strerror(errno)));
  }

 private:
  std::string file_;
  std::string stage_;
  std::vector<std::string> options_;
};

}  // namespace

std::unique_ptr<Command> compile_command() { return std::make_unique<Compile>(); }

}  // namespace conformance
