#include "corpus/notation/notation.h"

#include <optional>
#include <span>

#include <fmt/format.h>

#include "corpus/notation/data_builder.h"
#include "corpus/notation/function_builder.h"
#include "corpus/notation/syntax.h"
#include "program/edits.h"
#include "program/error.h"
#include "program/names.h"
#include "program/validate.h"

namespace conformance {
namespace {

using notation::Expression;
using notation::Line;
using Kind = Expression::Kind;

/// The name that `expression` calls, or empty.
std::string callee(const Expression& expression) {
  return expression.kind == Kind::Call ? dotted_name(expression.parts[0]) : "";
}

const Expression& only_argument(const Expression& call) {
  if (call.parts.size() != 2) throw UserError(callee(call) + " takes one argument");
  return call.parts[1];
}

bool read_flag(const Expression& expression) {
  if (expression.kind != Kind::Number || expression.number.category() != Category::Bool) {
    throw UserError("expected True or False");
  }
  return expression.number.to_bool();
}

class ProgramBuilder {
 public:
  explicit ProgramBuilder(std::uint64_t seed) : data_(program_, seed) {}

  void add(const Line& line) {
    if (line.indent > 0) {
      if (!function_) throw UserError("unexpected indent");
      return function_->add(line);
    }
    close_function();
    if (line.values.size() != 1) throw UserError("expected one expression");
    if (line.symbol == "def") {
      function_.emplace(line.values[0], program_.state);
    } else if (line.symbol.empty()) {
      perform(line.values[0]);
    } else if (line.symbol == "=" && line.targets.size() == 1 &&
               line.targets[0].kind == Kind::Name) {
      assign(line.targets[0].text, line.values[0]);
    } else {
      throw UserError("outside a function, expected `def`, `NAME = ...` or a call");
    }
  }

  Program finish() {
    close_function();
    // A tensor that only served to make views of it is no input, and need not be created.
    remove_unused(program_);
    validate(program_);
    return std::move(program_);
  }

 private:
  void close_function() {
    if (function_) program_.functions.push_back(function_->finish());
    function_.reset();
  }

  void assign(const std::string& name, const Expression& source) {
    if (find_named(program_.state, name)) {
      program_.steps.push_back({SetState{name, data_.value(source, name + "_value")}});
    } else if (fresh_name(program_, name) != name) {
      throw UserError(fmt::format("the name '{}' is already taken", name));
    } else if (const auto kind = parse_enum<StateKind>(callee(source))) {
      program_.state.push_back({name, *kind, data_.value(only_argument(source), name + "_value")});
    } else if (find_named(program_.functions, callee(source))) {
      call(source, name);
    } else if (data_.value(source, name) != variable(name)) {
      throw UserError("expected a new tensor, a piece of state or a call");
    }
  }

  void perform(const Expression& step) {
    const std::string name = callee(step);
    if (name == "raises") {
      const std::size_t before = program_.steps.size();
      perform(only_argument(step));
      if (program_.steps.size() == before) throw UserError("raises needs a step");
      program_.steps.back().raises = true;
    } else if (name == "backward") {
      backward(only_argument(step));
    } else if (name == "set_grad_enabled") {
      program_.steps.push_back({SetGradMode{read_flag(only_argument(step))}});
    } else if (name == "compile") {
      set_options(step);
    } else if (name.ends_with(".copy_")) {
      const std::string target = name.substr(0, name.find('.'));
      program_.steps.push_back({Mutate{target, tensor_name(only_argument(step), "source")}});
    } else {
      call(step, fresh_name(program_, "out"));
    }
  }

  std::string tensor_name(const Expression& expression, const std::string& wish) {
    const Argument value = data_.value(expression, wish);
    if (!value.as<Variable>()) throw UserError("expected a tensor");
    return value.as<Variable>()->name;
  }

  void call(const Expression& expression, const std::string& name) {
    const Function* function = find_named(program_.functions, callee(expression));
    if (!function) throw UserError("expected a step, or a call of a function defined above");
    const auto arguments = std::span(expression.parts).subspan(1);
    if (arguments.size() != function->parameters.size()) {
      throw UserError(fmt::format("'{}' takes {} arguments, not {}", function->name,
                                  function->parameters.size(), arguments.size()));
    }
    Call step{name, function->name};
    for (std::size_t index = 0; index < arguments.size(); ++index) {
      step.arguments.push_back(data_.value(arguments[index], function->parameters[index]));
    }
    program_.steps.push_back({std::move(step)});
  }

  void backward(const Expression& target) {
    std::string name = target.text;
    if (target.kind != Kind::Name) call(target, name = fresh_name(program_, "out"));
    for (const Step& step : program_.steps) {
      if (const auto* made = step.as<Call>(); made && made->name == name) {
        const std::size_t outputs = program_.function(made->function).returns.size();
        // No output that has a gradient is bool, so `fit_cotangents` replaces every one.
        const DenseTensor placeholder{{}, Elements(DType::Bool, std::int64_t{1})};
        const Tensor& tensor =
            add_tensor(program_, fresh_name(program_, "placeholder"), placeholder);
        program_.steps.push_back({Backward{name, {outputs, tensor.name}}});
        return;
      }
    }
    throw UserError(fmt::format("there is no call '{}'", name));
  }

  void set_options(const Expression& call) {
    for (const Expression& option : std::span(call.parts).subspan(1)) {
      if (option.kind != Kind::Keyword) throw UserError("compile takes only keywords");
      if (option.text == "dynamic") {
        program_.options.dynamic = read_flag(option.parts[0]);
      } else if (option.text == "fullgraph") {
        program_.options.fullgraph = read_flag(option.parts[0]);
      } else if (option.parts[0].kind == Kind::String) {
        program_.options.switches[option.text] = plain_boolean(option.parts[0].text);
      } else {
        throw UserError("a switch's value is a string, as on the command line");
      }
    }
  }

  Program program_;
  notation::DataBuilder data_;
  std::optional<notation::FunctionBuilder> function_;
};

}  // namespace

Program read_notation(std::string_view text, std::uint64_t seed) {
  ProgramBuilder builder(seed);
  for (const Line& line : notation::parse_lines(text)) {
    try {
      builder.add(line);
    } catch (const UserError& error) {
      throw UserError(fmt::format("line {}: {}", line.number, error.what()));
    }
  }
  return builder.finish();
}

}  // namespace conformance
