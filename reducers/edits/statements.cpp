#include <algorithm>
#include <iterator>

#include <fmt/format.h>

#include "program/catalogue.h"
#include "program/edits.h"
#include "program/flow/construct.h"
#include "reducers/edit.h"

namespace conformance {
namespace {

const TracedValue* traced(const Trace& trace, const Call& call, const std::string& name) {
  const auto variables = trace.calls.find(call.name);
  if (variables == trace.calls.end()) return nullptr;
  const auto value = variables->second.find(name);
  return value == variables->second.end() ? nullptr : &value->second;
}

/// The variable's value in the first of the calls that got as far as defining it.
const TracedValue* traced(const Trace& trace, const std::vector<Call*>& calls,
                          const std::string& name) {
  for (const Call* call : calls) {
    if (const TracedValue* value = traced(trace, *call, name)) return value;
  }
  return nullptr;
}

/// An argument with the value's strides and conj bit too, as the failure may need them.
Argument argument_like(Program& program, const std::string& name, const TracedValue& value) {
  if (value.scalar) return literal(value.values.data.get(0));
  Tensor& tensor = add_tensor(program, fresh_name(program, name), value.values);
  tensor.strides = value.strides;
  tensor.conj = value.conj;
  tensor.requires_grad = value.requires_grad;
  Elements& storage = program.storages.back().data = Elements(tensor.dtype, storage_extent(tensor));
  scatter(tensor, value.values, storage);
  return variable(tensor.name);
}

void add_parameter(Program& program, Function& function, const Trace& trace,
                   const std::string& name) {
  const std::vector<Call*> calls = calls_of(program, function);
  const TracedValue* first = traced(trace, calls, name);
  if (!first) return;
  function.parameters.push_back(name);
  for (Call* call : calls) {
    const TracedValue* own = traced(trace, *call, name);
    call->arguments.push_back(argument_like(program, name, own ? *own : *first));
  }
}

void add_output(Program& program, Function& function, const std::string& name) {
  function.returns.push_back(name);
  for (Backward* backward : backwards_of(program, function)) {
    // No output can use a bool cotangent, so this one is always refitted.
    const DenseTensor placeholder{{0}, Elements(DType::Bool, std::int64_t{0})};
    backward->cotangents.emplace_back(
        add_tensor(program, fresh_name(program, "unfitted"), placeholder).name);
  }
}

void remove_outputs(Program& program, Function& function,
                    const std::function<bool(const std::string&)>& chosen) {
  for (std::size_t index = function.returns.size(); index-- > 0;) {
    if (!chosen(function.returns[index])) continue;
    function.returns.erase(function.returns.begin() + index);
    for (Backward* backward : backwards_of(program, function)) {
      backward->cotangents.erase(backward->cotangents.begin() + index);
    }
  }
}

bool defines(const Block& block, const std::string& name) {
  return std::ranges::any_of(block, [&](const Statement& statement) {
    return std::ranges::count(exports(statement), name) > 0;
  });
}

/// Moves the chosen statements to `removed`, asking about each in the order of the text.
void sift(Block& block, const std::function<bool(const Statement&)>& chosen, Block& removed) {
  Block kept;
  for (Statement& statement : block) {
    const bool goes = chosen(statement);
    for (Block& inner : statement.blocks) sift(inner, chosen, removed);
    (goes ? removed : kept).push_back(std::move(statement));
  }
  block = std::move(kept);
}

/// The operand that can best stand in for the statement's result: one of the same type if possible.
std::optional<Argument> stand_in(const Statement& statement, const Trace& trace,
                                 const std::vector<Call*>& calls) {
  const std::vector<std::string> names = operands(statement);
  if (statement.results.size() != 1 || names.empty() || !statement.blocks.empty())
    return std::nullopt;
  const TracedValue* result = traced(trace, calls, statement.results[0]);
  const auto same_type = std::ranges::find_if(names, [&](const std::string& name) {
    const TracedValue* operand = traced(trace, calls, name);
    return result && operand && operand->values.dtype() == result->values.dtype() &&
           operand->values.sizes == result->values.sizes;
  });
  return variable(same_type == names.end() ? names.front() : *same_type);
}

/// The number that fills the tensor which the statement creates, if one does.
std::optional<Argument> constant_of(const Statement& statement, const Trace& trace,
                                    const std::vector<Call*>& calls) {
  const Operator* row = find_operator(statement.op);
  if (row == nullptr || row->group != Group::Creation || statement.results.size() != 1 ||
      mutates(statement)) {
    return std::nullopt;
  }
  const TracedValue* result = traced(trace, calls, statement.results[0]);
  if (result == nullptr || result->values.data.size() == 0) return std::nullopt;
  const Elements& data = result->values.data;
  for (std::int64_t index = 1; index < data.size(); ++index) {
    if (data.get(index) != data.get(0)) return std::nullopt;
  }
  return literal(data.get(0));
}

/// Removes statements for whose result `substitute_for` has something else to read.
void substitute(Program& program, const Trace& trace, Sites& sites,
                decltype(stand_in)& substitute_for) {
  for (Function& function : program.functions) {
    const std::vector<Call*> calls = calls_of(program, function);
    for_each_block(function.body, [&](Block& block) {
      for (auto statement = block.begin(); statement != block.end();) {
        const std::optional<Argument> other = substitute_for(*statement, trace, calls);
        if (other && sites.take()) {
          replace_uses(function, statement->results[0], *other);
          statement = block.erase(statement);
        } else {
          ++statement;
        }
      }
    });
  }
}

/// Makes an in-place or `out=` form compute a new tensor. Returns what it wrote to, if it was one.
std::optional<Argument> make_pure(Statement& statement) {
  if (const Argument* out = statement.keyword("out")) {
    Argument target = *out;
    std::erase_if(statement.keywords, [](const Keyword& keyword) { return keyword.name == "out"; });
    return target;
  }
  if (!statement.op.ends_with('_') || statement.arguments.empty()) return std::nullopt;
  statement.op.pop_back();
  return statement.arguments.front();
}

/// The length of the first argument if it is a list of variables, as for `cat`, and otherwise 0.
std::size_t variable_list_length(const Statement& statement) {
  if (statement.arguments.empty()) return 0;
  const auto* list = statement.arguments.front().as<Argument::List>();
  return list && !list->empty() && list->front().as<Variable>() ? list->size() : 0;
}

}  // namespace

void cut(Program& program, const Trace& trace,
         const std::function<bool(const Statement&)>& chosen) {
  for (Function& function : program.functions) {
    Block removed;
    sift(function.body, chosen, removed);
    remove_outputs(program, function,
                   [&](const std::string& name) { return defines(removed, name); });
    const std::vector<Call*> calls = calls_of(program, function);
    for (const Statement* statement : statements_in(removed)) {
      for (const std::string& name : statement->results) {
        if (is_used(function, name)) add_parameter(program, function, trace, name);
      }
      for (const std::string& name : operands(*statement)) {
        if (defines(function.body, name) && traced(trace, calls, name) &&
            std::ranges::count(function.returns, name) == 0) {
          add_output(program, function, name);
        }
      }
    }
  }
}

void cut_statements(Program& program, const Trace& trace, Sites& sites) {
  cut(program, trace, [&](const Statement&) { return sites.take(); });
}

/// Cutting a statement in the middle parts its neighbours, which a fusion bug needs together.
void bypass_statements(Program& program, const Trace& trace, Sites& sites) {
  substitute(program, trace, sites, stand_in);
}

/// A compiler folds `x + zeros_like(x)` as it does `x + 0`, and as an input it would be no
/// constant.
void inline_constants(Program& program, const Trace& trace, Sites& sites) {
  substitute(program, trace, sites, constant_of);
}

/// `x.atanh_()` in a report should mean that `x.atanh()` does not fail.
void use_pure_forms(Program& program, const Trace& /*trace*/, Sites& sites) {
  for (Function& function : program.functions) {
    for (std::size_t index = 0; index < function.body.size(); ++index) {
      Statement pure = function.body[index];
      const std::optional<Argument> target = make_pure(pure);
      if (!target || !target->as<Variable>() || !find_operator(pure.op) || !sites.take()) continue;
      const std::string written = target->as<Variable>()->name;
      if (pure.results.empty()) pure.results = {fmt::format("{}_{}", written, index)};
      const std::string result = pure.results.front();
      function.body[index] = std::move(pure);
      replace_uses(std::span(function.body).subspan(index + 1), written, variable(result));
      std::ranges::replace(function.returns, written, result);
      if (!is_used(function, result)) add_output(program, function, result);
    }
  }
}

/// A reader expects to see a result returned, and not an input that has nothing to do with it.
void return_results(Program& program, const Trace& /*trace*/, Sites& sites) {
  for (Function& function : program.functions) {
    std::vector<std::string> unused;
    for (const Statement& statement : function.body) {
      if (!statement.is_operator()) continue;
      std::ranges::copy_if(statement.results, std::back_inserter(unused),
                           [&](const std::string& name) { return !is_used(function, name); });
    }
    for (std::string& name : function.returns) {
      if (unused.empty() || std::ranges::count(function.parameters, name) == 0) continue;
      if (sites.take()) name = unused.back();
      unused.pop_back();
    }
  }
}

/// A site is a position in every list of a statement, since a `_foreach` operator pairs them.
void drop_list_items(Program& program, const Trace& /*trace*/, Sites& sites) {
  for (Function& function : program.functions) {
    for (Statement* statement : operators_in(function.body)) {
      for (std::size_t index = variable_list_length(*statement); index-- > 0;) {
        const std::size_t length = variable_list_length(*statement);
        if (!sites.take() || length < 2) continue;
        for (Argument& argument : statement->arguments) {
          auto* list = argument.as<Argument::List>();
          if (list && list->size() == length) list->erase(list->begin() + index);
        }
        std::vector<std::string>& results = statement->results;
        if (results.size() == length) results.erase(results.begin() + index);
      }
    }
  }
}

void drop_outputs(Program& program, const Trace& /*trace*/, Sites& sites) {
  for (Function& function : program.functions) {
    // Only a function that mutates does anything that can be seen without an output.
    const std::size_t needed = std::ranges::any_of(function.body, mutates) ? 0 : 1;
    if (function.returns.size() <= needed) continue;
    remove_outputs(program, function, [&](const std::string&) {
      return sites.take() && function.returns.size() > needed;
    });
  }
}

}  // namespace conformance
