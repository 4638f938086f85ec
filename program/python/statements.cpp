#include "program/python/statements.h"

#include <algorithm>
#include <optional>
#include <ranges>
#include <span>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "program/catalogue.h"
#include "program/python/literals.h"

namespace conformance {
namespace {

using Text = std::optional<std::string>;

/// Whether the operator returns a list, which must be unpacked even when it has one element.
bool returns_list(const Statement& statement) {
  static const std::set<std::string_view> names = {"chunk", "split", "split_copy", "tensor_split",
                                                   "unbind"};
  const std::string_view name = base_name(statement.op);
  const Operator* row = find_operator(name);
  return (row && row->has(Trait::ReturnsList)) || names.contains(name) ||
         name.starts_with("_foreach_") || (name == "where" && statement.arguments.size() == 1);
}

std::optional<std::int64_t> integer(const Argument& argument) {
  const auto* value = argument.as<Scalar>();
  if (value == nullptr || value->category() != Category::Integer) return std::nullopt;
  return value->to_int();
}

/// Each spelling of one statement, or nothing where Python has none.
class Speller {
 public:
  Speller(const Statement& statement, const PythonScope& scope)
      : statement_(statement),
        arguments_(statement.arguments),
        scope_(scope),
        row_(find_operator(statement.op)),
        in_place_(statement.op.ends_with('_')) {}

  Text spell(Spelling spelling) const {
    if (row_ == nullptr) return aten();
    switch (spelling) {
      case Spelling::Function: return function();
      case Spelling::Method: return method();
      case Spelling::Operator: return row_->symbol == "[]" ? subscript() : symbol();
      case Spelling::Aten: return has_aten_form() ? Text(aten()) : std::nullopt;
    }
    return std::nullopt;
  }

  std::string aten() const {
    std::string name = statement_.op;
    if (name.starts_with("aten.")) {
      // Python cannot write `random_.from`, and there the arguments choose the overload.
      if (is_python_keyword(last_name())) name.erase(name.rfind('.'));
      return call("torch.ops." + name, arguments_);
    }
    std::ranges::replace(name, '.', '_');
    return call("torch.ops.aten." + name, arguments_);
  }

 private:
  std::string print(const Argument& argument) const { return scope_.expression(argument); }

  std::string call(std::string_view callee, std::span<const Argument> arguments) const {
    return scope_.call(callee, arguments, statement_);
  }

  bool is_tensor(const Argument& argument) const {
    const auto* read = argument.as<Variable>();
    return read != nullptr && !scope_.scalars.contains(read->name);
  }

  bool has_receiver() const { return !arguments_.empty() && is_tensor(arguments_[0]); }

  std::string_view last_name() const {
    return std::string_view(statement_.op).substr(statement_.op.rfind('.') + 1);
  }

  bool has_aten_form() const {
    const std::string_view name = row_->name;
    // It lives in the Python binding.
    if (name == "tensor") return false;
    // Only the binding takes one integer for a list of symbolic sizes.
    if (name == "roll" || name.starts_with("conv") || name == "adaptive_avg_pool2d") {
      const auto is_integer = [](const Argument& item) { return integer(item).has_value(); };
      return std::ranges::none_of(arguments_, is_integer) &&
             std::ranges::none_of(statement_.keywords, is_integer, &Keyword::value);
    }
    // Only the binding takes a tensor for a number.
    auto last = arguments_.rbegin();
    for (const Option& option : row_->options() | std::views::reverse) {
      const bool is_positional = option.presence == Option::Presence::Positional;
      if (is_positional && last == arguments_.rend()) break;
      const Argument* given = is_positional ? &*last++ : statement_.keyword(option.name);
      if (option.kind == Option::Kind::Factor && given && is_tensor(*given)) return false;
    }
    // On numbers alone, torch.ops.aten picks TorchScript's arithmetic, which gives a number.
    return row_->symbol.empty() ||
           std::ranges::any_of(arguments_, [&](const Argument& item) { return is_tensor(item); });
  }

  Text function() const {
    if (row_->module.empty() || (in_place_ && row_->member)) return std::nullopt;
    return call(fmt::format("{}.{}", row_->module, last_name()), arguments_);
  }

  Text method() const {
    if (!row_->member || !has_receiver() || statement_.keyword("out")) return std::nullopt;
    const std::string member = fmt::format("{}.{}", print(arguments_[0]), last_name());
    return row_->property ? member : call(member, arguments_.subspan(1));
  }

  /// An operand of a Python operator. `-2 ** x` would negate the power.
  std::string operand(const Argument& argument, bool is_base = false) const {
    const std::string text = print(argument);
    const bool is_sum = text.ends_with('j') && text.find(' ') != std::string::npos;
    return is_sum || (is_base && text.starts_with('-')) ? "(" + text + ")" : text;
  }

  Text symbol() const {
    const std::string_view symbol = row_->symbol;
    const auto is_value = [](const Argument& item) {
      return item.as<Variable>() != nullptr || item.as<Scalar>() != nullptr;
    };
    if (symbol.empty() || !statement_.keywords.empty() ||
        !std::ranges::all_of(arguments_, is_value)) {
      return std::nullopt;
    }
    if (arguments_.size() == 1 && has_receiver() && !in_place_) {
      return fmt::format("{}{}", symbol, print(arguments_[0]));
    }
    if (arguments_.size() != 2) return std::nullopt;
    const Argument& left = arguments_[0];
    const Argument& right = arguments_[1];
    if (in_place_) {
      const bool compares = symbol.ends_with('=') || symbol == "<" || symbol == ">";
      if (compares || !is_tensor(left) || !statement_.results.empty() ||
          scope_.state.contains(left.as<Variable>()->name)) {
        return std::nullopt;
      }
      return fmt::format("{} {}= {}", print(left), symbol, print(right));
    }
    if (!is_tensor(left) && !is_tensor(right)) return std::nullopt;
    return fmt::format("{} {} {}", operand(left, symbol == "**"), symbol, operand(right));
  }

  Text subscript() const {
    if (!has_receiver() || !statement_.keywords.empty() || arguments_.size() < 2) {
      return std::nullopt;
    }
    if (row_->name == "select") return select();
    if (row_->name == "slice") return slice();
    return index();
  }

  Text select() const {
    if (arguments_.size() != 3 || is_tensor(arguments_[2])) return std::nullopt;
    return along_axis(print(arguments_[2]));
  }

  Text slice() const {
    std::array<std::string, 3> bounds;
    if (arguments_.size() > 2 + bounds.size()) return std::nullopt;
    for (std::size_t part = 0; part + 2 < arguments_.size(); ++part) {
      if (!arguments_[part + 2].as<None>()) bounds[part] = print(arguments_[part + 2]);
    }
    const auto& [start, end, step] = bounds;
    return along_axis(start + ":" + end + (step.empty() || step == "1" ? "" : ":" + step));
  }

  /// `x[:, item]` or `x[..., item, :]`, for the axis that is the second argument.
  Text along_axis(const std::string& item) const {
    constexpr std::int64_t max_colons = 8;
    const auto axis = integer(arguments_[1]);
    if (!axis || *axis > max_colons || *axis < -max_colons) return std::nullopt;
    std::vector<std::string> items(*axis >= 0 ? *axis + 1 : 1 - *axis, ":");
    if (*axis < 0) items[0] = "...";
    items[*axis >= 0 ? *axis : 1] = item;
    return fmt::format("{}[{}]", print(arguments_[0]), fmt::join(items, ", "));
  }

  Text index() const {
    const auto* indices = arguments_[1].as<Argument::List>();
    if (indices == nullptr || indices->empty()) return std::nullopt;
    std::vector<std::string> items;
    for (const Argument& item : *indices) items.push_back(item.as<None>() ? ":" : print(item));
    return fmt::format("{}[{}]", print(arguments_[0]), fmt::join(items, ", "));
  }

  const Statement& statement_;
  std::span<const Argument> arguments_;
  const PythonScope& scope_;
  const Operator* row_;
  bool in_place_;
};

std::string spell(const Statement& statement, const PythonScope& scope) {
  const Speller speller(statement, scope);
  for (const Spelling spelling :
       {statement.spelling, Spelling::Function, Spelling::Method, Spelling::Operator}) {
    if (Text text = speller.spell(spelling)) return *std::move(text);
  }
  return speller.aten();
}

}  // namespace

PythonStatement python_statement(const Statement& statement, const PythonScope& scope) {
  const std::vector<std::string>& results = statement.results;
  // Its second result is a list.
  if (base_name(statement.op) == "histogramdd" && results.size() > 1) {
    const std::string edges = python_tuple({results.begin() + 1, results.end()});
    return {fmt::format("{}, {}", results.front(), edges), spell(statement, scope)};
  }
  return {results.size() == 1 && returns_list(statement) ? python_tuple(results)
                                                         : comma_separated(results),
          spell(statement, scope)};
}

}  // namespace conformance
