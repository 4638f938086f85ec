#include "program/python/extensions.h"

#include <algorithm>

#include <fmt/format.h>

#include "program/flow/combinator.h"
#include "program/flow/construct.h"
#include "program/flow/writes.h"
#include "program/python/literals.h"
#include "program/python/statements.h"

namespace conformance {
namespace {

Lines definition(const std::string& signature, Lines body) {
  Lines lines = {"def " + signature + ":"};
  append(lines, indented(std::move(body)));
  return lines;
}

/// What the forward hands to the backward: tensors, or numbers.
struct Kept {
  /// In the backward.
  Lines names;
  /// Among the forward's parameters, and after those its results.
  std::vector<std::size_t> positions;
};

class ExtensionPrinter {
 public:
  ExtensionPrinter(const Statement& statement, const Block& body, const PythonScope& scope,
                   ModuleScope& module, const SeparateBody& print_body)
      : statement_(statement),
        forward_(*find_helper(body, statement.arguments[0])),
        backward_(find_helper(body, statement.arguments[1])),
        scope_(scope),
        module_(module),
        print_body_(print_body),
        parameters_(forward_.results.begin() + 1, forward_.results.end()) {
    for (const Argument& passed : passed_by(statement)) {
      inputs_.push_back(passed.as<Variable>()->name);
    }
    for (const std::string& name : captures_of(forward_)) aliases_[name] = parameters_[pass(name)];
    if (!backward_) return;
    for (const std::string& name : captures_of(*backward_)) {
      keep(scope.scalars.contains(name) ? numbers_ : tensors_, name, pass(name));
    }
    for (std::size_t index = 0; index < statement.results.size(); ++index) {
      const std::string& name = parameters_of(*backward_)[index];
      if (count_reads(backward_->blocks[0], name) > 0) keep(tensors_, name, inputs_.size() + index);
    }
  }

  std::string print() {
    const std::string callee =
        combinator_of(statement_) == Combinator::CustomOp ? define_operator() : define_class();
    Lines arguments;
    for (const std::string& name : inputs_) arguments.push_back(scope_.expression(name));
    return PythonStatement{comma_separated(statement_.results),
                           fmt::format("{}({})", callee, comma_separated(arguments))}
        .line();
  }

 private:
  /// The position at which the forward gets a captured variable.
  std::size_t pass(const std::string& name) {
    const std::size_t position = std::ranges::find(inputs_, name) - inputs_.begin();
    if (position == inputs_.size()) {
      inputs_.push_back(name);
      parameters_.push_back(name);
    }
    return position;
  }

  static void keep(Kept& kept, const std::string& name, std::size_t position) {
    kept.names.push_back(name);
    kept.positions.push_back(position);
  }

  /// `values` has an expression for each parameter and each result.
  Lines saving(const std::string& context, const Lines& values) const {
    const auto chosen = [&](const Kept& kept) {
      Lines found;
      for (const std::size_t position : kept.positions) found.push_back(values[position]);
      return found;
    };
    Lines lines;
    if (!tensors_.names.empty()) {
      lines.push_back(
          fmt::format("{}.save_for_backward({})", context, comma_separated(chosen(tensors_))));
    }
    if (!numbers_.names.empty()) {
      lines.push_back(fmt::format("{}.numbers = {}", context, python_tuple(chosen(numbers_))));
    }
    return lines;
  }

  /// PyTorch passes its arguments by these names.
  Lines setup_context(const std::string& name) const {
    Lines values;
    for (std::size_t index = 0; index < inputs_.size(); ++index) {
      values.push_back(fmt::format("inputs[{}]", index));
    }
    const std::size_t count = statement_.results.size();
    for (std::size_t index = 0; index < count; ++index) {
      values.push_back(count == 1 ? "output" : fmt::format("output[{}]", index));
    }
    const Lines body = saving("ctx", values);
    return definition(name + "(ctx, inputs, output)", body.empty() ? Lines{"pass"} : body);
  }

  Lines backward(const std::string& name) {
    const std::string context = module_.shared("ctx");
    Lines signature = {context};
    std::ranges::copy(parameters_of(*backward_).last(statement_.results.size()),
                      std::back_inserter(signature));
    Lines lines;
    for (const auto& [kept, field] :
         {std::pair(tensors_, "saved_tensors"), {numbers_, "numbers"}}) {
      if (kept.names.empty()) continue;
      lines.push_back(fmt::format("{} = {}.{}", python_tuple(kept.names), context, field));
    }
    Block body = backward_->blocks[0];
    body.back().arguments.resize(inputs_.size());
    append(lines, print_body_(body, {}, {}));
    return definition(fmt::format("{}({})", name, comma_separated(signature)), lines);
  }

  /// Whether the forward can save what it has just before its one `return`.
  bool can_save_in_forward() const {
    const Block& body = forward_.blocks[0];
    return body.size() > 1 &&
           std::all_of(body.begin(), body.end() - 1,
                       [](const Statement& step) { return step.is_operator(); }) &&
           construct_of(body.back()) == Construct::Return &&
           body.back().arguments.size() == statement_.results.size();
  }

  Lines saving_forward() {
    const std::string context = module_.shared("ctx");
    const Block& body = forward_.blocks[0];
    const PythonScope inner{.expressions = aliases_};
    Lines results;
    for (const Argument& value : body.back().arguments) results.push_back(inner.expression(value));
    Lines values = parameters_;
    append(values, results);
    Lines lines = print_body_({body.begin(), body.end() - 1}, parameters_, aliases_);
    append(lines, saving(context, values));
    lines.push_back("return " + comma_separated(results));
    return definition(fmt::format("forward({}, {})", context, comma_separated(parameters_)), lines);
  }

  Lines forward(const std::string& signature) const {
    return definition(signature, print_body_(forward_.blocks[0], parameters_, aliases_));
  }

  std::string define_class() {
    const std::string name = module_.fresh("Function");
    Lines members;
    const auto add_method = [&](const Lines& method) {
      if (!members.empty()) members.emplace_back();
      members.emplace_back("@staticmethod");
      append(members, method);
    };
    if (statement_.spelling == Spelling::Function && can_save_in_forward()) {
      add_method(saving_forward());
    } else {
      // Transforms need this form.
      members.emplace_back("generate_vmap_rule = True");
      add_method(forward(fmt::format("forward({})", comma_separated(parameters_))));
      add_method(setup_context("setup_context"));
    }
    add_method(backward("backward"));
    Lines lines = {fmt::format("class {}(torch.autograd.Function):", name)};
    append(lines, indented(members));
    module_.preamble.push_back(lines);
    return name + ".apply";
  }

  std::string operator_signature(const std::string& name) const {
    Lines typed;
    for (const std::string& parameter : parameters_) {
      typed.push_back(parameter + (scope_.scalars.contains(parameter) ? ": torch.types.Number"
                                                                      : ": torch.Tensor"));
    }
    const Lines results(statement_.results.size(), "torch.Tensor");
    return fmt::format("{}({}) -> {}", name, comma_separated(typed),
                       results.empty() ? "None"
                       : results.size() == 1
                           ? results[0]
                           : module_.builtin("tuple") + "[" + comma_separated(results) + "]");
  }

  std::string define_operator() {
    std::set<std::string> written;
    for (const std::string& name : written_by(forward_)) {
      if (scope_.scalars.contains(name)) continue;
      written.insert(python_string(aliases_.contains(name) ? aliases_.at(name) : name));
    }
    const std::string name = module_.fresh("operator");
    const std::string kernel = module_.fresh(name + "_kernel");
    module_.preamble.push_back(forward(operator_signature(kernel)));
    Lines lines = {
        fmt::format(R"({0} = torch.library.custom_op("conformance::{0}", {1}, mutates_args={2}))",
                    name, kernel, python_tuple({written.begin(), written.end()}))};
    // It is made of PyTorch's operators, so it works on fake tensors as it is.
    if (!statement_.results.empty() || written.empty())
      lines.push_back(fmt::format("{}.register_fake({})", name, kernel));
    if (backward_) {
      const std::string setup = module_.fresh(name + "_setup");
      const std::string formula = module_.fresh(name + "_backward");
      module_.preamble.push_back(setup_context(setup));
      module_.preamble.push_back(backward(formula));
      lines.push_back(
          fmt::format("{}.register_autograd({}, setup_context={})", name, formula, setup));
    }
    module_.preamble.push_back(lines);
    return name;
  }

  const Statement& statement_;
  const Statement& forward_;
  const Statement* backward_;
  const PythonScope& scope_;
  ModuleScope& module_;
  const SeparateBody& print_body_;
  /// The variables that are passed, captured ones included, and what the forward calls each.
  Lines inputs_;
  Lines parameters_;
  Aliases aliases_;
  Kept tensors_;
  Kept numbers_;
};

}  // namespace

std::string python_extension(const Statement& statement, const Block& body,
                             const PythonScope& scope, ModuleScope& module,
                             const SeparateBody& print_body) {
  return ExtensionPrinter(statement, body, scope, module, print_body).print();
}

}  // namespace conformance
