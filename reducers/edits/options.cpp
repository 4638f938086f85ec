#include "reducers/edit.h"

namespace conformance {

void drop_options(Program& program, const Trace& /*trace*/, Sites& sites) {
  CompileOptions& options = program.options;
  if (options.dynamic && sites.take()) options.dynamic.reset();
  if (options.fullgraph && sites.take()) options.fullgraph = false;
  std::erase_if(options.switches, [&](const auto&) { return sites.take(); });
}

}  // namespace conformance
