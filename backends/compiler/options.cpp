#include "backends/compiler/options.h"

#include <charconv>
#include <ranges>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "backends/compiler/faults.h"
#include "program/error.h"

namespace conformance::compiler {
namespace {

using Switch = Switches::value_type;

[[noreturn]] void reject(const Switch& given, std::string_view expected) {
  throw UserError(fmt::format("option {} takes {}, not '{}'", given.first, expected, given.second));
}

bool parse_flag(const Switch& given) {
  if (given.second != "true" && given.second != "false") reject(given, "true or false");
  return given.second == "true";
}

const Fault* parse_fault(const Switch& given) {
  if (given.second == "none") return nullptr;
  for (const Fault& fault : faults()) {
    if (fault.name == given.second) return &fault;
  }
  reject(given,
         fmt::format("one of {}", fmt::join(faults() | std::views::transform(&Fault::name), ", ")));
}

/// Any of an enum's values from `first` on.
template <typename Enum>
Enum parse_choice(const Switch& given, Enum first = {}) {
  const std::optional<Enum> choice = parse_enum<Enum>(given.second);
  if (choice && *choice >= first) return *choice;
  constexpr auto names = enum_names(Enum{});
  reject(given, fmt::format("one of {}",
                            fmt::join(names.begin() + static_cast<int>(first), names.end(), ", ")));
}

}  // namespace

int parse_count(const Switches::value_type& given, int most) {
  int count = 0;
  const char* end = given.second.data() + given.second.size();
  if (std::from_chars(given.second.data(), end, count).ptr != end || count < 1 || count > most) {
    reject(given, fmt::format("a number from 1 to {}", most));
  }
  return count;
}

Options apply_switches(Options options, const Switches& switches) {
  const std::map<std::string_view, bool*> flags = {
      {"fullgraph", &options.fullgraph},     {"narrow", &options.narrow},
      {"simplify", &options.simplify},       {"min_cut", &options.min_cut},
      {"verify", &options.verify},           {"fuse", &options.cpu.fuse},
      {"vectorize", &options.cpu.vectorize}, {"reuse", &options.cpu.reuse},
      {"optimize", &options.cpu.optimize}};
  for (const Switch& given : switches) {
    const std::string& key = given.first;
    if (key == "optimize" && given.second == "always") {
      options.cpu.optimize_from = 0;
    } else if (flags.contains(key)) {
      *flags.at(key) = parse_flag(given);
    }
    if (key == "fallback" && !parse_flag(given)) options.fallback = nullptr;
    // It picks the build of the worker, which has happened by now.
    if (key == "sanitize") parse_flag(given);
    if (key == "interpret") options.interpret = parse_choice(given, first_graph_stage);
    if (key == "isolate") options.isolated = {parse_choice(given, Primitive::Constant)};
    if (key == "plant") options.fault = parse_fault(given);
    if (key == "recompile_limit") options.recompile_limit = parse_count(given);
    if (key == "threads") options.cpu.threads = parse_count(given);
    if (key == "instructions") options.cpu.instructions = parse_choice<cpu::InstructionSet>(given);
  }
  if (!options.isolated.empty() && !options.interpret)
    throw UserError("option isolate needs interpret");
  return options;
}

}  // namespace conformance::compiler
