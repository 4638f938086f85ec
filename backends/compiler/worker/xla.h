#pragma once

#include "backends/compiler/options.h"

namespace conformance::compiler {

/// Makes each graph a StableHLO module, which the process on standard input and output runs.
/// It is sent `{"module", "inputs"}`, and answers `{"outputs"}` or `{"raised"}`. If it answers
/// `{"explain": true}` too, it is sent `{"expected"}`: what the interpreter makes of the graph.
void run_on_peer(Options& options);

/// Prints each graph as a StableHLO module when it runs.
void print_stablehlo(Options& options);

}  // namespace conformance::compiler
