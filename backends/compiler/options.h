#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "backends/compiler/cpu/compile.h"
#include "backends/compiler/fallback.h"
#include "backends/compiler/stage.h"
#include "program/program.h"

namespace conformance::compiler {

struct Fault;
struct Options;

using Printer = std::function<void(std::string_view text)>;

/// Takes a graph whose complex arithmetic has been lowered to something that runs. It prints the
/// stage `Options::emit`, if that is one of its own.
using CodeGenerator =
    std::function<std::unique_ptr<Executable>(const Graph&, const Options&, const Printer&)>;

std::unique_ptr<Executable> generate_for_cpu(const Graph& graph, const Options& options,
                                             const Printer& print);

struct Options {
  /// Whether sizes are symbolic and scalar arguments are run-time values. Unset, each becomes so
  /// once it has changed.
  std::optional<bool> dynamic;
  /// Throws NotOneGraph at a branch on data, a result whose size or value only running tells, an
  /// explicit break, and a call past `recompile_limit`.
  bool fullgraph = false;
  /// How often the forward is compiled. Further calls that no variant fits are interpreted.
  int recompile_limit = 64;
  /// Without one, a statement that has no lowering throws Unsupported.
  Fallback fallback;
  /// Supplies the memory of results, for a caller whose arguments are borrowed too. What the
  /// backward needs of either is then copied, unless eager would have saved it as it is.
  std::function<std::shared_ptr<Loan>(std::size_t bytes)> lender;
  /// Computes in single precision what the program has in double.
  bool narrow = false;
  /// Keeps complex64's division, modulus and sign in single precision, for a machine on which
  /// doubles are slow.
  bool avoid_doubles = false;
  bool simplify = true;
  /// Without it the backward recomputes nothing.
  bool min_cut = true;
  /// Checks the graph after every pass.
  bool verify = false;
  /// Ends the pipeline at this stage, and runs that graph on the interpreter.
  std::optional<Stage> interpret;
  /// This and the next two serve the fuzzer, and are no part of the stable interface.
  /// With `interpret`, each node of these primitives is still compiled, as a graph of its own.
  std::vector<Primitive> isolated;
  /// Another compiler, which takes each graph at the stage `widened`, with its complex types.
  std::function<std::unique_ptr<Executable>(Graph)> external;
  /// A deliberate bug, from `faults()`.
  const Fault* fault = nullptr;
  /// One of `stages()`, whose text goes to `print`, or empty.
  std::string emit;
  Printer print;
  CodeGenerator code_generator = generate_for_cpu;
  /// Its `verify`, `emit` and `print` are replaced by those above. On a GPU only `fuse`,
  /// `vectorize` and `reuse` count.
  CpuOptions cpu;
};

/// Applies the switches that are in `option_names` to `options`, and ignores the rest. Throws
/// UserError for a bad value.
Options apply_switches(Options options, const Switches& switches);

/// The value of a switch that takes a number from 1 to `most`. Throws UserError for any other.
int parse_count(const Switches::value_type& given, int most = 1024);

/// What `Options::emit` can name, in the pipeline's order.
std::vector<std::string_view> stages();

}  // namespace conformance::compiler
