#include <cstring>
#include <fstream>

#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include "campaign/options.h"
#include "cli/command.h"
#include "cli/setup_flags.h"
#include "cli/subject_file.h"
#include "program/error.h"
#include "program/installation.h"
#include "program/json/case.h"

namespace conformance {
namespace {

/// A script's program goes to a file in memory, which outlives `execv` and needs no removing.
std::string case_file(const Subject& subject) {
  if (!subject.is_script()) return subject.command().path;
  const std::string text = print_case(subject.program());
  const std::string path = fmt::format("/proc/self/fd/{}", memfd_create("case.json", 0));
  if (!(std::ofstream(path) << text << std::flush)) {
    throw EnvironmentError(fmt::format("cannot keep the program: {}", std::strerror(errno)));
  }
  return path;
}

class Compile : public Command {
 public:
  std::string_view name() const override { return "compile"; }
  std::string_view purpose() const override { return "Print a stage of the embedded compiler"; }

  void declare(Arguments& arguments) override {
    file_.declare(arguments);
    arguments.required("--emit STAGE", "The stage to print",
                       [this](const std::string& text) { stage_ = text; });
    arguments.repeated("--option KEY=VALUE", "Set one of the compiler's switches", options_);
    arguments.option("--python PATH", "The Python that runs a script", python_);
    arguments.default_from("--python", "CONFORMANCE_PYTHON");
    flags_.declare_limits(arguments);
  }

  /// The compiler is linked only into its worker, which takes over this process.
  ExitStatus run() override {
    Setup setup = flags_.resolve();
    setup.targets = targets_named({stage_ == "cuda" ? "cuda-sim" : "cpu"});
    if (!python_.empty()) setup.python = resolve_python(python_);
    deal_options(options_, setup);
    const Target& target = setup.targets.front();
    std::vector<std::string> words = {installed_program(target.backend.program), "--emit", stage_,
                                      case_file(file_.load(setup))};
    for (const auto& [key, value] : target.options) words.push_back(key + "=" + value);
    std::vector<char*> pointers(words.size() + 1);
    for (std::size_t index = 0; index < words.size(); ++index)
      pointers[index] = words[index].data();
    execv(pointers[0], pointers.data());
    throw EnvironmentError(fmt::format("cannot start {}: {}", words[0], std::strerror(errno)));
  }

 private:
  SetupFlags flags_;
  SubjectFile file_;
  std::string python_;
  std::string stage_;
  std::vector<std::string> options_;
};

}  // namespace

std::unique_ptr<Command> compile_command() { return std::make_unique<Compile>(); }

}  // namespace conformance
