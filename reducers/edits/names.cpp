#include <cctype>
#include <set>

#include <fmt/format.h>

#include "program/caller.h"
#include "program/edits.h"
#include "program/flow/construct.h"
#include "program/steps/references.h"
#include "reducers/edit.h"

namespace conformance {
namespace {

constexpr std::string_view tensor_parameters[] = {"x", "y", "z", "w", "u", "v"};

bool is_numbered(const std::string& name) { return std::isdigit(name.back()) != 0; }

bool is_helper(const Statement& statement) { return construct_of(statement) == Construct::Def; }

std::string stem_of(const std::string& name) {
  const std::size_t last = name.find_last_not_of("0123456789_");
  return last == std::string::npos ? "t" : name.substr(0, last + 1);
}

/// New names for old ones, all different. They are chosen first and applied together.
class Renaming {
 public:
  /// Functions and state keep their names, which are seen everywhere.
  explicit Renaming(const Program& program) {
    for (const Function& function : program.functions) keep(function.name);
    for (const State& state : program.state) keep(state.name);
  }

  void keep(const std::string& name) { taken_.insert(name); }
  bool is_taken(std::string_view name) const { return taken_.contains(std::string(name)); }

  /// The first wish for a name is the one that counts.
  void wish(const std::string& old, const std::string& stem) {
    if (names_.contains(old)) return;
    std::string name = stem;
    for (int number = 2; is_taken(name); ++number) name = fmt::format("{}{}", stem, number);
    keep(names_[old] = name);
  }

  void apply(std::string& name) const {
    if (const auto found = names_.find(name); found != names_.end()) name = found->second;
  }
  void apply(Argument& argument) const {
    if (auto* read = argument.as<Variable>()) apply(read->name);
  }
  void apply_to_all(auto& items) const {
    for (auto& item : items) apply(item);
  }

 private:
  std::set<std::string> taken_;
  std::map<std::string, std::string> names_;
};

/// A helper and its parameters keep their names, since a keyword may refer to one.
void rename_variables(Program& program, Function& function) {
  Renaming renaming(program);
  for (const std::string& name : function.parameters) {
    if (!is_numbered(name)) renaming.keep(name);
  }
  for (const Statement* statement : statements_in(function.body)) {
    for (const std::string& name : statement->results) {
      if (is_helper(*statement) || !is_numbered(name)) renaming.keep(name);
    }
  }

  const Call& call = *calls_of(program, function).front();
  for (std::size_t index = 0; index < function.parameters.size(); ++index) {
    const std::string& name = function.parameters[index];
    if (!is_numbered(name)) continue;
    const auto* letter = std::ranges::find_if_not(
        tensor_parameters, [&](std::string_view wish) { return renaming.is_taken(wish); });
    const bool gets_letter =
        call.arguments[index].as<Variable>() != nullptr && letter != std::end(tensor_parameters);
    renaming.wish(name, gets_letter ? std::string(*letter) : stem_of(name));
  }
  for (const Statement* statement : statements_in(function.body)) {
    for (const std::string& name : statement->results) {
      if (!is_helper(*statement) && is_numbered(name)) renaming.wish(name, stem_of(name));
    }
  }

  renaming.apply_to_all(function.parameters);
  renaming.apply_to_all(function.returns);
  for (Statement* statement : statements_in(function.body)) {
    renaming.apply_to_all(statement->results);
    for_each_leaf(*statement, [&](Argument& argument) { renaming.apply(argument); });
  }
}

/// An argument is called after its parameter, and a storage after its first tensor.
Renaming names_for_data(const Program& program) {
  Renaming renaming(program);
  for (const Step& step : program.steps) {
    const auto* call = step.as<Call>();
    if (call == nullptr) continue;
    for (std::size_t index = 0; index < call->arguments.size(); ++index) {
      if (const auto* tensor = call->arguments[index].as<Variable>()) {
        renaming.wish(tensor->name, program.function(call->function).parameters[index]);
      }
    }
    renaming.wish(call->name, stem_of(call->name));
  }
  for (const Tensor& tensor : program.tensors) renaming.wish(tensor.name, stem_of(tensor.name));
  for (Tensor tensor : program.tensors) {
    renaming.apply(tensor.name);
    renaming.wish(tensor.storage, tensor.name + "_data");
  }
  return renaming;
}

/// A mark on a tensor that is gone must not fall to the one that takes its name.
Switches with_marks_renamed(const Program& program, const Renaming& renaming) {
  Switches switches;
  for (const auto& [name, value] : program.options.switches) {
    const std::string mark = name.substr(0, name.find('.') + 1);
    std::string tensor = name.substr(mark.size());
    if (mark != mark_dynamic && mark != mark_static && mark != mark_unbacked) {
      switches[name] = value;
    } else if (find_named(program.tensors, tensor) != nullptr) {
      renaming.apply(tensor);
      switches[mark + tensor] = value;
    }
  }
  return switches;
}

void rename_data(Program& program) {
  const Renaming renaming = names_for_data(program);
  program.options.switches = with_marks_renamed(program, renaming);
  for (Storage& storage : program.storages) renaming.apply(storage.name);
  for (Tensor& tensor : program.tensors) {
    renaming.apply(tensor.name);
    renaming.apply(tensor.storage);
  }
  for (State& state : program.state) renaming.apply(state.initial);
  for (Step& step : program.steps) {
    for (std::string* name : data_names_in(step)) renaming.apply(*name);
  }
}

}  // namespace

/// Names such as `t11` and `out_3` tell of statements and steps that are gone.
void use_plain_names(Program& program, const Trace& /*trace*/, Sites& sites) {
  if (!sites.take()) return;
  remove_unused(program);
  for (Function& function : program.functions) rename_variables(program, function);
  rename_data(program);
}

}  // namespace conformance
