#include "oracles/torch/statements.h"

#include <algorithm>
#include <map>
#include <optional>
#include <span>

#include <ATen/autocast_mode.h>

#include "oracles/torch/autograd.h"
#include "oracles/torch/overloads.h"
#include "oracles/torch/tensors.h"
#include "program/flow/autograd.h"
#include "program/flow/errors.h"
#include "program/overloaded.h"

namespace conformance::bridge {
namespace {

Actual evaluate(const Argument& argument, const Lookup& lookup) {
  const auto of_variable = [&](const Variable& variable) -> Actual {
    Value value = lookup(variable.name);
    if (value.isTensor()) return {std::move(value).toTensor()};
    return {from_torch(value.toScalar())};
  };
  const auto of_list = [&](const Argument::List& items) -> Actual {
    Actual::List list;
    list.reserve(items.size());
    for (const Argument& item : items) list.push_back(evaluate(item, lookup));
    return {std::move(list)};
  };
  const auto of_constant = [](const auto& constant) -> Actual { return {constant}; };
  return std::visit(Overloaded{of_variable, of_list, of_constant}, argument.value);
}

void flatten_numbers(const Actual& data, const Shape& sizes, std::size_t axis,
                     std::vector<Scalar>& numbers) {
  if (axis == sizes.size()) {
    TORCH_CHECK_TYPE(data.as<Scalar>(), "tensor() takes numbers, in lists of equal depth");
    numbers.push_back(*data.as<Scalar>());
    return;
  }
  const auto* items = data.as<Actual::List>();
  TORCH_CHECK_VALUE(items && std::ssize(*items) == sizes[axis], "expected sequence of length ",
                    sizes[axis], " at dim ", axis);
  for (const Actual& item : *items) flatten_numbers(item, sizes, axis + 1, numbers);
}

DType inferred_dtype(const std::vector<Scalar>& numbers) {
  if (numbers.empty()) return DType::Float32;
  switch (std::ranges::max(numbers, {}, &Scalar::category).category()) {
    case Category::Bool: return DType::Bool;
    case Category::Integer: return DType::Int64;
    case Category::Floating: return DType::Float32;
    case Category::Complex: break;
  }
  return DType::Complex64;
}

/// `torch.tensor(data, dtype=...)`, which is no ATen operator.
at::Tensor constant_tensor(const Actuals& actuals) {
  TORCH_CHECK_TYPE(actuals.positional.size() == 1, "tensor() takes 1 positional argument");
  std::optional<DType> asked;
  for (const auto& [name, actual] : actuals.keywords) {
    TORCH_CHECK_TYPE(name == "dtype" && (actual.as<DType>() || actual.as<None>()),
                     "tensor() takes no keyword but a dtype");
    if (actual.as<DType>()) asked = *actual.as<DType>();
  }
  Shape sizes;
  for (const auto* items = actuals.positional[0].as<Actual::List>(); items;) {
    sizes.push_back(std::ssize(*items));
    items = items->empty() ? nullptr : items->front().as<Actual::List>();
  }
  std::vector<Scalar> numbers;
  flatten_numbers(actuals.positional[0], sizes, 0, numbers);
  const DType dtype = asked.value_or(inferred_dtype(numbers));
  for (const Scalar& number : numbers) {
    TORCH_CHECK_TYPE(number.category() != Category::Complex || is_complex(dtype),
                     "must be real number, not complex");
    TORCH_CHECK(!is_integer(dtype) || round_to(dtype, number) == Scalar(number.to_int()),
                "value cannot be converted to type ", name_of(dtype), " without overflow");
  }
  return make_tensor({sizes, Elements(dtype, numbers)});
}

/// `number OP tensor`, for the operators whose reflected method is not `op(number, tensor)`.
std::optional<std::vector<Value>> call_reflected(const std::string& op, const Actual& number,
                                                 const Actual& tensor) {
  static const std::map<std::string, std::string> mirrors = {
      {"add", "add"}, {"sub", "rsub"}, {"mul", "mul"}, {"eq", "eq"}, {"ne", "ne"},
      {"lt", "gt"},   {"le", "ge"},    {"gt", "lt"},   {"ge", "le"}};
  if (op == "div") {
    return call_operator("mul", {{{tensor.as<at::Tensor>()->reciprocal()}, number}});
  }
  const auto mirror = mirrors.find(op);
  if (mirror == mirrors.end()) return std::nullopt;
  return call_operator(mirror->second, {{tensor, number}});
}

/// The kernels beneath `batch_norm` leave this check to it, and would read past their operands.
void check_channels(std::string_view name, const std::vector<Actual>& operands) {
  const bool is_kernel = name == "native_batch_norm" || name == "_batch_norm_with_update" ||
                         name.starts_with("_native_batch_norm_legit");
  const at::Tensor* input = is_kernel && !operands.empty() ? operands[0].as<at::Tensor>() : nullptr;
  if (input == nullptr || input->dim() < 2) return;
  for (const Actual& operand : std::span(operands).subspan(1)) {
    const auto* tensor = operand.as<at::Tensor>();
    if (tensor != nullptr && tensor->numel() != input->size(1)) {
      throw FormatLimit("a batch norm's weights and statistics need one value for each channel");
    }
  }
}

std::vector<Value> call(const Statement& statement, const Actuals& actuals) {
  if (statement.op == "tensor") return {constant_tensor(actuals)};
  const std::vector<Actual>& operands = actuals.positional;
  check_channels(base_name(statement.op), operands);
  if (statement.spelling == Spelling::Operator && operands.size() == 2 &&
      actuals.keywords.empty() && operands[0].as<Scalar>() && operands[1].as<at::Tensor>()) {
    if (auto results = call_reflected(statement.op, operands[0], operands[1])) return *results;
  }
  return call_operator(statement.op, actuals);
}

}  // namespace

ModeGuard::ModeGuard(const Modes& modes)
    : inference_(modes.inference ? std::optional(true) : std::nullopt),
      grad_(modes.grad),
      casts_(modes.autocast) {
  if (!casts_) return;
  at::autocast::set_autocast_cache_enabled(false);
  at::autocast::set_autocast_dtype(at::kCPU, to_torch(*modes.autocast));
  at::autocast::set_autocast_enabled(at::kCPU, true);
}

ModeGuard::~ModeGuard() {
  if (casts_) at::autocast::set_autocast_enabled(at::kCPU, false);
}

std::vector<Value> run_statement(const Statement& statement, const Lookup& lookup) {
  prepare_libtorch();
  if (autograd::is_request(statement)) return ask_autograd(statement, lookup);
  Actuals actuals;
  actuals.positional.reserve(statement.arguments.size());
  for (const Argument& argument : statement.arguments) {
    actuals.positional.push_back(evaluate(argument, lookup));
  }
  for (const Keyword& keyword : statement.keywords) {
    actuals.keywords.emplace_back(keyword.name, evaluate(keyword.value, lookup));
  }

  std::vector<Value> results;
  for (Value& returned : call(statement, actuals)) {
    if (returned.isList()) {
      results.insert(results.end(), returned.toListRef().begin(), returned.toListRef().end());
    } else {
      results.push_back(std::move(returned));
    }
  }
  TORCH_CHECK_VALUE(statement.results.empty() || statement.results.size() == results.size(),
                    statement.op, " gives ", results.size(), " results, not ",
                    statement.results.size());
  return results;
}

}  // namespace conformance::bridge
