#include "program/caller.h"

#include <algorithm>

#include "program/flow/combinator.h"
#include "program/flow/construct.h"

namespace conformance {
namespace {

bool applies_transform(const Block& block) {
  return std::ranges::any_of(block, [](const Statement& statement) {
    return is_transform(statement) || (construct_of(statement) != Construct::Def &&
                                       std::ranges::any_of(statement.blocks, applies_transform));
  });
}

}  // namespace

bool caller_does(const Program& program, const char* name) {
  const auto found = program.options.switches.find(name);
  return found != program.options.switches.end() && found->second == "true";
}

bool has_outer_transform(const Program& program) {
  return std::ranges::any_of(program.functions, applies_transform, &Function::body);
}

bool compiles_helpers(const Program& program) {
  return caller_does(program, transforms_around_calls) && has_outer_transform(program);
}

}  // namespace conformance
