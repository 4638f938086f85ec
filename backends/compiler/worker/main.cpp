#include <algorithm>
#include <span>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "backends/compiler/cuda/faults.h"
#include "backends/compiler/cuda/listing.h"
#include "backends/compiler/faults.h"
#include "backends/compiler/option_names.h"
#include "backends/compiler/worker/backends.h"
#include "backends/compiler/worker/program_runner.h"
#include "backends/compiler/worker/xla.h"
#include "program/error.h"
#include "program/json/case.h"
#include "program/output.h"

namespace conformance::compiler {
namespace {

constexpr std::string_view usage =
    R"(usage: conformance-cpu [BACKEND]                         serve as cpu, cuda, cuda-sim, xla or iree
       conformance-cpu --emit STAGE FILE [KEY=VALUE...]  print one stage of compiling a case
       conformance-cpu --stages                          list the stages
       conformance-cpu --faults                          list the values of plant=
       conformance-cpu --kernel-faults                   list the values of kernel_fault=)";

Switches parse_switches(std::span<const std::string> arguments,
                        std::span<const std::string_view> keys) {
  Switches switches;
  for (const std::string& argument : arguments) {
    const std::size_t equals = argument.find('=');
    const std::string key = argument.substr(0, equals);
    if (equals == std::string::npos || std::ranges::count(keys, key) == 0) {
      throw UserError(fmt::format("'{}' is not KEY=VALUE with one of the keys {}", argument,
                                  fmt::join(keys, ", ")));
    }
    switches[key] = argument.substr(equals + 1);
  }
  return switches;
}

std::vector<std::string_view> printable_stages() {
  std::vector<std::string_view> names = stages();
  names.insert(names.end(), {"cuda", "stablehlo"});
  return names;
}

int emit(const std::string& stage, const std::string& file,
         std::span<const std::string> arguments) {
  if (std::ranges::count(printable_stages(), stage) == 0) {
    throw UserError(fmt::format("there is no stage '{}'; the stages are {}", stage,
                                fmt::join(printable_stages(), ", ")));
  }
  const Switches switches = stage == "cuda" ? parse_switches(arguments, cuda_option_names)
                                            : parse_switches(arguments, option_names);
  const Program program = load_case(file);
  Options options =
      EmbeddedBackend(stage == "cuda" ? "cuda-sim" : "cpu", switches).options_for(program);
  options.emit = stage;
  options.print = [](std::string_view text) { fmt::print("{}", text); };
  if (stage == "stablehlo") print_stablehlo(options);
  cuda::Listing listing;
  if (stage == "cuda") options.print = [&](std::string_view text) { listing.add(text); };
  const Outcome outcome = run_program(program, options);
  if (stage == "cuda") fmt::print("{}", listing.text());
  if (outcome.unsupported) throw UserError(*outcome.unsupported);
  for (std::size_t index = 0; index < outcome.compiled.size(); ++index) {
    const std::optional<Failure>& raised = outcome.compiled[index].raised;
    if (!raised || program.steps[index].raises) continue;
    fmt::print(stderr, "step {} raised {}: {}\n", index, raised->type,
               raised->trace.empty() ? raised->message : raised->trace);
    return 1;
  }
  return 0;
}

int run(const std::vector<std::string>& arguments) {
  if (arguments.empty() || (arguments.size() == 1 && !arguments[0].starts_with('-'))) {
    return serve_backend([&](const Switches& switches) {
      return std::make_unique<EmbeddedBackend>(arguments.empty() ? "cpu" : arguments[0], switches);
    });
  }
  if (arguments[0] == "--emit" && arguments.size() >= 3) {
    return emit(arguments[1], arguments[2], std::span(arguments).subspan(3));
  }
  if (arguments == std::vector<std::string>{"--stages"}) {
    fmt::print("{}\n", fmt::join(printable_stages(), "\n"));
  } else if (arguments == std::vector<std::string>{"--faults"}) {
    for (const Fault& fault : faults()) fmt::print("{:24}{}\n", fault.name, fault.description);
  } else if (arguments == std::vector<std::string>{"--kernel-faults"}) {
    for (const auto& fault : cuda::kernel_faults())
      fmt::print("{:24}{}\n", fault.name, fault.description);
  } else {
    throw UserError(std::string(usage));
  }
  return 0;
}

}  // namespace
}  // namespace conformance::compiler

int main(int argc, char** argv) {
  try {
    const int status = conformance::compiler::run({argv + 1, argv + argc});
    conformance::flush_output();
    return status;
  } catch (const std::system_error& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 3;
  } catch (const conformance::UserError& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 2;
  } catch (const conformance::EnvironmentError& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 3;
  }
}
