#include "reports/script/caller.h"

#include <fmt/format.h>

#include "program/flow/construct.h"
#include "program/python/constructs.h"

namespace conformance::script {
namespace {

std::string switch_of(const Program& program, const std::string& name) {
  const auto found = program.options.switches.find(name);
  return found == program.options.switches.end() ? "" : found->second;
}

Lines marks(const Program& program, const Tensor& tensor) {
  Lines lines;
  for (const auto& [mark, marker] :
       {std::pair{"mark_dynamic.", "maybe_mark_dynamic"}, {"mark_static.", "mark_static"}}) {
    const std::string axes = "," + switch_of(program, mark + tensor.name) + ",";
    for (std::size_t axis = 0; axis < tensor.sizes.size(); ++axis) {
      if (axes.find(fmt::format(",{},", axis)) == axes.npos) continue;
      lines.push_back(fmt::format("torch._dynamo.{}({}, {})", marker, tensor.name, axis));
    }
  }
  return lines;
}

bool can_surround_a_call(const Statement& statement) {
  const Construct construct = construct_of(statement);
  return construct == Construct::InferenceMode ||
         (construct == Construct::Autocast && statement.arguments[0].as<DType>());
}

}  // namespace

Lines prepare_calls(const Program& program, const std::string& device) {
  Lines lines;
  for (const Tensor& tensor : program.tensors) append(lines, marks(program, tensor));
  if (switch_of(program, "modes_around_calls") != "true") return lines;
  const ModuleScope module(program, device);
  for (const Function& function : program.functions) {
    for (const Block* body = &function.body;
         body->size() == 1 && can_surround_a_call(body->front());
         body = &body->front().blocks.front()) {
      lines.push_back(
          fmt::format("{0} = {1}({0})", function.name, python_mode(body->front(), {}, module)));
    }
  }
  return lines;
}

}  // namespace conformance::script
