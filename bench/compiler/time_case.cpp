// compiler-bench FOLDER [KEY=VALUE...]: the embedded compiler's side of run.py.
//
// FOLDER has case.json, and the data of each of its tensors in a file of that name. This prints the
// milliseconds to compile and to run the case's call and backward, and writes each result there.

#include <algorithm>
#include <ctime>
#include <filesystem>
#include <limits>

#include <fmt/format.h>
#include <malloc.h>

#include "backends/compiler/compiler.h"
#include "program/files.h"
#include "program/json/case.h"

namespace conformance::compiler {
namespace {

constexpr int runs = 15;

double milliseconds(clockid_t clock, const auto& action) {
  timespec start{};
  timespec end{};
  clock_gettime(clock, &start);
  action();
  clock_gettime(clock, &end);
  return ((end.tv_sec - start.tv_sec) * 1e3) + ((end.tv_nsec - start.tv_nsec) * 1e-6);
}

Options options_from(std::span<char*> arguments) {
  Switches switches;
  for (const std::string_view argument : arguments) {
    const std::size_t equals = argument.find('=');
    switches[std::string(argument.substr(0, equals))] = argument.substr(equals + 1);
  }
  return apply_switches({.emit = switches["emit"],
                         .print = [](std::string_view text) { fmt::print(stderr, "{}", text); }},
                        switches);
}

void time_case(const std::filesystem::path& folder, const Options& options) {
  const Program program = parse_case(read_file(folder / "case.json"));
  const Function& function = program.functions.front();
  std::vector<Array> arrays;
  for (const Tensor& tensor : program.tensors) {
    const std::string data = read_file(folder / tensor.name);
    arrays.push_back(make_array({tensor.sizes, {tensor.dtype, std::as_bytes(std::span(data))}}));
    arrays.back().requires_grad = tensor.requires_grad;
  }
  Bindings bindings;
  for (std::size_t index = 0; index < function.parameters.size(); ++index) {
    bindings[function.parameters[index]] = &arrays[index];
  }

  CompiledFunction compiled(function, options);
  std::vector<Array> results;
  const auto step = [&] {
    results.clear();
    const CallResult call = compiled(bindings);
    results.push_back(std::get<Array>(call.outputs.front()));
    if (program.steps.size() == 1) return;
    // The gradients are ordered by address, which is the order of the inputs.
    for (const auto& [input, gradient] : call.backward({&arrays.back()}))
      results.push_back(gradient);
  };
  const double first = milliseconds(CLOCK_THREAD_CPUTIME_ID, step);
  const double second = milliseconds(CLOCK_THREAD_CPUTIME_ID, step);
  const clockid_t clock = options.cpu.threads == 1 ? CLOCK_THREAD_CPUTIME_ID : CLOCK_MONOTONIC;
  double least = std::numeric_limits<double>::infinity();
  for (int run = 0; run < runs; ++run) least = std::min(least, milliseconds(clock, step));
  fmt::println("{} {}", first - second, least);

  for (std::size_t index = 0; index < results.size(); ++index) {
    const DenseTensor values = read_values(results[index]);
    const std::span bytes = values.data.bytes();
    write_file(folder / fmt::format("result{}", index),
               {reinterpret_cast<const char*>(bytes.data()), bytes.size()});
  }
}

/// As run.py does for PyTorch. Touching the heap first keeps page faults out of the compile time.
void keep_freed_memory() {
  mallopt(M_TRIM_THRESHOLD, std::numeric_limits<int>::max());
  mallopt(M_MMAP_MAX, 0);
  const Elements touched(DType::UInt8, std::int64_t{256} << 20);
  static_cast<void>(touched.get(0));
}

}  // namespace
}  // namespace conformance::compiler

int main(int count, char** arguments) {
  using namespace conformance::compiler;
  try {
    if (count < 2) throw std::invalid_argument("usage: compiler-bench FOLDER [KEY=VALUE...]");
    keep_freed_memory();
    time_case(arguments[1], options_from({arguments + 2, arguments + count}));
    return 0;
  } catch (const std::exception& error) {
    fmt::println(stderr, "{}", error.what());
    return 1;
  }
}
