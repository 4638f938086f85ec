#include "program/uses.h"

#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "program/catalogue.h"

namespace conformance {
namespace {

class Describer {
 public:
  Describer(const TracedCall& values, bool exact) : values_(values), exact_(exact) {}

  std::string describe(const Statement& statement) const {
    const Operator* row = find_operator(statement.op);
    const bool is_arithmetic = row != nullptr && !row->symbol.empty() && row->symbol != "[]";
    std::vector<std::string> parts;
    for (const Argument& argument : statement.arguments) {
      std::string text = describe(argument, is_arithmetic);
      if (!text.empty()) parts.push_back(std::move(text));
    }
    for (const Keyword& keyword : statement.keywords) {
      const std::string text = describe(keyword.value, false);
      parts.push_back(text.empty() ? keyword.name : keyword.name + "=" + text);
    }
    return fmt::format("{}({})", statement.op, fmt::join(parts, ", "));
  }

 private:
  std::string describe(const TracedValue& value) const {
    const DType dtype = value.values.dtype();
    if (value.scalar) return fmt::format("{} argument", category_of(dtype));
    if (!exact_) return std::string(name_of(category_of(dtype)));
    const std::string_view form = value.values.sizes.empty()      ? "0-dim "
                                  : value.values.data.size() == 0 ? "empty "
                                                                  : "";
    return fmt::format("{}{}{}", form, value.conj ? "conj " : "", dtype);
  }

  /// What an argument is, if that says something. An integer is mostly a size or an axis.
  std::string describe(const Argument& argument, bool name_integers) const {
    if (const auto* read = argument.as<Variable>()) {
      const auto found = values_.find(read->name);
      return found == values_.end() ? "tensor" : describe(found->second);
    }
    if (const auto* number = argument.as<Scalar>()) {
      if (number->category() <= Category::Integer && !name_integers) return {};
      return fmt::format("{} literal", number->category());
    }
    if (const auto* dtype = argument.as<DType>()) return std::string(name_of(*dtype));
    if (const auto* list = argument.as<Argument::List>()) {
      for (const Argument& item : *list) {
        if (item.as<Variable>()) return fmt::format("list of {}", describe(item, false));
      }
    }
    return {};
  }

  const TracedCall& values_;
  bool exact_;
};

std::optional<DType> working_dtype(const Statement& statement, const TracedCall& values) {
  std::vector<std::string> names = operands(statement);
  // A mask comes first in `where`, and says nothing of the operator's dtype.
  if (statement.op == "where" && !names.empty()) names.erase(names.begin());
  names.insert(names.end(), statement.results.begin(), statement.results.end());
  for (const std::string& name : names) {
    const auto found = values.find(name);
    if (found != values.end() && !found->second.scalar) return found->second.values.dtype();
  }
  return std::nullopt;
}

}  // namespace

Use use_of(const Statement& statement, const TracedCall& values) {
  const Operator* row = find_operator(statement.op);
  return {.op = row != nullptr ? std::string(row->name) : statement.op,
          .dtype = working_dtype(statement, values),
          .signature = Describer(values, true).describe(statement),
          .outline = Describer(values, false).describe(statement)};
}

std::vector<Use> uses_of(const Program& program, const Trace& trace) {
  std::vector<Use> uses;
  std::set<std::string> functions;
  for (const Step& step : program.steps) {
    const auto* call = step.as<Call>();
    if (!call || !trace.calls.contains(call->name) || !functions.insert(call->function).second) {
      continue;
    }
    for (const Statement* statement : operators_in(program.function(call->function).body)) {
      uses.push_back(use_of(*statement, trace.calls.at(call->name)));
    }
  }
  return uses;
}

}  // namespace conformance
