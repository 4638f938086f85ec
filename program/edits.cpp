#include "program/edits.h"

#include <algorithm>
#include <set>

#include "program/steps/references.h"

namespace conformance {
namespace {

bool is_taken(const Program& program, const std::string& name) {
  const auto names_call = [&](const Step& step) {
    return step.as<Call>() && step.as<Call>()->name == name;
  };
  return find_named(program.storages, name) || find_named(program.tensors, name) ||
         find_named(program.state, name) || find_named(program.functions, name) ||
         std::ranges::any_of(program.steps, names_call);
}

void remove_unused_parameters(Program& program, Function& function) {
  for (std::size_t index = function.parameters.size(); index-- > 0;) {
    if (is_used(function, function.parameters[index])) continue;
    function.parameters.erase(function.parameters.begin() + index);
    for (Call* call : calls_of(program, function)) {
      call->arguments.erase(call->arguments.begin() + index);
    }
  }
}

void remove_unused_state(Program& program) {
  std::erase_if(program.state, [&](const State& state) {
    return std::ranges::none_of(
        program.functions, [&](const Function& function) { return is_used(function, state.name); });
  });
  std::erase_if(program.steps, [&](const Step& step) {
    return step.as<SetState>() && !find_named(program.state, step.as<SetState>()->state);
  });
}

void remove_unused_data(Program& program) {
  std::set<std::string> used;
  for (const Tensor* input : input_tensors(program)) used.insert(input->name);
  for (Step& step : program.steps) {
    for (const std::string* name : data_names_in(step)) used.insert(*name);
  }
  std::erase_if(program.tensors, [&](const Tensor& tensor) { return !used.contains(tensor.name); });
  for (const Tensor& tensor : program.tensors) used.insert(tensor.storage);
  std::erase_if(program.storages,
                [&](const Storage& storage) { return !used.contains(storage.name); });
}

/// Unequal, with both parts non-zero, so that a misplaced or unconjugated gradient shows.
DenseTensor cotangent_like(const DenseTensor& output) {
  DenseTensor cotangent = output;
  for (std::int64_t index = 0; index < cotangent.data.size(); ++index) {
    cotangent.data.set(index, std::complex(1 + 0.25 * (index % 7), 0.5 - (index % 3)));
  }
  return cotangent;
}

}  // namespace

std::string fresh_name(const Program& program, const std::string& stem) {
  std::string name = stem;
  for (int number = 2; is_taken(program, name) || is_taken(program, name + "_data"); ++number) {
    name = stem + "_" + std::to_string(number);
  }
  return name;
}

bool is_used(const Function& function, const std::string& name) {
  return std::ranges::count(function.returns, name) > 0 || count_reads(function.body, name) > 0;
}

void replace_uses(std::span<Statement> statements, const std::string& name,
                  const Argument& replacement) {
  const Argument old = variable(name);
  for (Statement& statement : statements) {
    for_each_leaf(statement, [&](Argument& argument) {
      if (argument == old) argument = replacement;
    });
    for (Block& inner : statement.blocks) replace_uses(inner, name, replacement);
  }
}

void replace_uses(Function& function, const std::string& name, const Argument& replacement) {
  replace_uses(function.body, name, replacement);
  if (const auto* other = replacement.as<Variable>()) {
    std::ranges::replace(function.returns, std::string(name), other->name);
  }
}

std::vector<Call*> calls_of(Program& program, const Function& function) {
  std::vector<Call*> calls;
  for (Step& step : program.steps) {
    if (auto* call = step.as<Call>(); call && call->function == function.name)
      calls.push_back(call);
  }
  return calls;
}

std::vector<Backward*> backwards_of(Program& program, const Function& function) {
  std::vector<Backward*> backwards;
  for (Step& step : program.steps) {
    auto* backward = step.as<Backward>();
    if (backward && program.call(backward->call).function == function.name) {
      backwards.push_back(backward);
    }
  }
  return backwards;
}

void remove_unused(Program& program) {
  std::erase_if(program.functions,
                [&](const Function& function) { return calls_of(program, function).empty(); });
  for (Function& function : program.functions) remove_unused_parameters(program, function);
  remove_unused_state(program);
  remove_unused_data(program);
}

bool fit_cotangents(Program& program, const Trace& trace) {
  bool changed = false;
  for (const Function& function : program.functions) {
    for (Backward* backward : backwards_of(program, function)) {
      const auto variables = trace.calls.find(backward->call);
      if (variables == trace.calls.end()) continue;
      for (std::size_t index = 0; index < function.returns.size(); ++index) {
        std::optional<std::string>& cotangent = backward->cotangents[index];
        auto traced = variables->second.find(as_returned(function.returns[index]));
        if (traced == variables->second.end())
          traced = variables->second.find(function.returns[index]);
        if (!cotangent || traced == variables->second.end()) continue;
        const DenseTensor& output = traced->second.values;
        const Tensor given = program.tensor(*cotangent);
        if (!traced->second.requires_grad) {
          cotangent.reset();
        } else if (given.dtype != output.dtype() || given.sizes != output.sizes) {
          Tensor& fitted = add_tensor(program, fresh_name(program, "grad"), cotangent_like(output));
          fitted.conj = given.conj && is_complex(fitted.dtype);
          fitted.neg = given.neg;
          cotangent = fitted.name;
        } else {
          continue;
        }
        changed = true;
      }
    }
  }
  if (changed) remove_unused_data(program);
  return changed;
}

std::optional<Trace> trace_and_fit(Program& program, const Tracer& tracer) {
  std::optional<Trace> trace = tracer(program);
  // A backward that fails hides the calls after it, so each may need a round of its own.
  while (trace && fit_cotangents(program, *trace)) trace = tracer(program);
  return trace;
}

}  // namespace conformance
