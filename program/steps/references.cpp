#include "program/steps/references.h"

#include "program/overloaded.h"

namespace conformance {

std::vector<std::string*> data_names_in(Step& step) {
  std::vector<std::string*> names;
  const auto add_tensor_of = [&](Argument& argument) {
    if (auto* tensor = argument.as<Variable>()) names.push_back(&tensor->name);
  };
  std::visit(
      Overloaded{[&](Call& call) {
                   names.push_back(&call.name);
                   for (Argument& argument : call.arguments) add_tensor_of(argument);
                 },
                 [&](Backward& backward) {
                   names.push_back(&backward.call);
                   for (std::optional<std::string>& cotangent : backward.cotangents) {
                     if (cotangent) names.push_back(&*cotangent);
                   }
                 },
                 [&](Mutate& mutate) { names = {&mutate.tensor, &mutate.source}; },
                 [&](SetState& set) { add_tensor_of(set.value); }, [](SetGradMode& /*mode*/) {}},
      step.action);
  return names;
}

}  // namespace conformance
