#include "generators/demands/demands.h"

#include <algorithm>
#include <map>

#include <boost/algorithm/string/case_conv.hpp>
#include <fmt/format.h>

#include "generators/demands/input_writes.h"
#include "program/catalogue.h"
#include "program/flow/combinator.h"
#include "program/flow/construct.h"
#include "program/inputs.h"
#include "program/names.h"

namespace conformance {
namespace {

void note(Demands& demands, Facility facility, bool holds) {
  if (holds) demands.emplace(name_of(facility));
}

/// The row that PyTorch's registry knows as `name`, in any case.
const Operator* row_named(const std::string& name) {
  static const auto rows = [] {
    std::map<std::string, const Operator*> by_name;
    for (const Operator& row : catalogue()) {
      std::string key = boost::to_lower_copy(std::string(row.name));
      std::ranges::replace(key, '.', '_');
      by_name.emplace(std::move(key), &row);
    }
    return by_name;
  }();
  if (const Operator* exact = find_operator(name)) return exact;
  const auto found = rows.find(boost::to_lower_copy(name));
  return found == rows.end() || name.size() == 1 ? nullptr : found->second;
}

void note_operands(Demands& demands, const Statement& statement, const Operator* row,
                   const TensorOf& tensor_of) {
  std::vector<const DenseTensor*> tensors;
  for (const std::string& name : operands(statement)) {
    if (const DenseTensor* tensor = tensor_of(name)) tensors.push_back(tensor);
  }
  const bool is_elementwise = row != nullptr && row->group < Group::Conversion;
  // A mask has a dtype of its own in any use of these.
  const bool has_mask =
      row != nullptr && (row->family == Family::Where || row->family == Family::MaskedFill);
  const DenseTensor* lead = nullptr;
  for (const DenseTensor* tensor : tensors) {
    note(demands, Facility::ZeroDim, tensor->sizes.empty());
    note(demands, Facility::Empty, tensor->data.size() == 0);
    note(demands, Facility::Large, tensor->data.size() > max_small_elements);
    note(demands, Facility::Broadcasting, is_elementwise && tensor->sizes != tensors[0]->sizes);
    if (has_mask && tensor->dtype() == DType::Bool) continue;
    if (lead == nullptr) lead = tensor;
    note(demands, Facility::MixedDTypes,
         row != nullptr && row->has(Trait::Promotes) && tensor->dtype() != lead->dtype());
  }
  if (row != nullptr && lead != nullptr) {
    demands.insert(fmt::format("{}({})", row->name, category_of(lead->dtype())));
  }
}

/// What a construct needs. A helper needs what its user does.
std::optional<Facility> facility_for(const Statement& statement) {
  if (statement.op == "py.checkpoint") return Facility::Checkpoint;
  switch (construct_of(statement)) {
    case Construct::Operator:
    case Construct::Def:
    case Construct::Return: return std::nullopt;
    case Construct::Combine: break;
    default: return Facility::ControlFlow;
  }
  const Combinator combinator = combinator_of(statement);
  if (combinator == Combinator::Gradients) return Facility::InnerBackward;
  return parse_enum<Facility>(name_of(combinator)).value_or(Facility::Derivative);
}

/// Whether a compiler that has specialised on `first` can use that code for `later`.
bool is_alike(const Program& program, const Argument& first, const Argument& later) {
  if (!first.as<Variable>() || !later.as<Variable>()) return first == later;
  const Tensor& left = program.tensor(first.as<Variable>()->name);
  const Tensor& right = program.tensor(later.as<Variable>()->name);
  return left.sizes == right.sizes && left.strides == right.strides;
}

void note_calls(Demands& demands, const Program& program) {
  std::map<std::string, Argument> state;
  for (const State& each : program.state) state[each.name] = each.initial;
  std::map<std::string, std::vector<Argument>> first_inputs;
  for (const Step& step : program.steps) {
    if (const auto* set = step.as<SetState>()) state[set->state] = set->value;
    const auto* call = step.as<Call>();
    if (call == nullptr) continue;
    std::vector<Argument> inputs = call->arguments;
    for (const auto& [name, value] : state) inputs.push_back(value);
    const auto [first, is_first] = first_inputs.try_emplace(call->function, inputs);
    note(demands, Facility::RepeatedCalls, !is_first);
    std::set<std::string> storages;
    for (std::size_t index = 0; index < inputs.size(); ++index) {
      const auto* tensor = inputs[index].as<Variable>();
      note(demands, Facility::DynamicSizes,
           !is_alike(program, first->second[index], inputs[index]));
      note(demands, Facility::NumberArguments, tensor == nullptr);
      note(demands, Facility::OverlappingInputs,
           tensor != nullptr && !storages.insert(program.tensor(tensor->name).storage).second);
    }
  }
}

}  // namespace

std::optional<std::string> first_common(const Demands& left, const Demands& right) {
  const auto found =
      std::ranges::find_if(left, [&](const std::string& name) { return right.contains(name); });
  return found == left.end() ? std::nullopt : std::optional(*found);
}

std::string plain_operator(std::string_view text) {
  text = without_module(text);
  if (const Operator* row = find_operator(operator_name(text))) return std::string(row->name);
  // What follows the last dot is an overload's name, unless a module comes before it.
  const std::size_t dot = text.rfind('.');
  const bool is_module =
      std::ranges::count(std::array<std::string_view, 3>{"linalg", "fft", "special"},
                         text.substr(0, dot)) > 0;
  std::string name(is_module ? text : text.substr(0, dot));
  std::ranges::replace(name, '.', '_');
  if (const Operator* row = row_named(name)) return std::string(row->name);
  if (name.ends_with('_') && !name.ends_with("__")) name.pop_back();
  return name;
}

Demands demands_of(const Statement& statement, const TensorOf& tensor_of) {
  const std::string op = plain_operator(statement.op);
  const Operator* row = find_operator(op);
  Demands demands = {op};
  const bool takes_numbers =
      row != nullptr && row->has(Trait::LiteralRight) && row->family != Family::Scatter;
  note(demands, Facility::Literals,
       takes_numbers && std::ranges::any_of(statement.arguments, [](const Argument& argument) {
         return argument.as<Scalar>() != nullptr;
       }));
  const bool has_out = statement.keyword("out") != nullptr;
  note(demands, Facility::Out, has_out);
  note(demands, Facility::InPlace, mutates(statement) && !has_out);
  // Its values depend on how its operand is laid out.
  note(demands, Facility::Strides, op.starts_with("as_strided"));
  for (const Keyword& keyword : statement.keywords) {
    if (keyword.name == "out") continue;
    note(demands, Facility::Keywords, true);
    demands.insert(fmt::format("{}({}=)", op, keyword.name));
  }
  note_operands(demands, statement, row, tensor_of);
  return demands;
}

Demands demands_of(const Program& program) {
  Demands demands;
  note_calls(demands, program);
  note(demands, Facility::State, !program.state.empty());
  note(demands, Facility::DynamicSizes, program.options.dynamic.value_or(false));
  for (const Step& step : program.steps) {
    note(demands, Facility::Errors, step.raises);
    note(demands, Facility::Gradients, step.as<Backward>() != nullptr);
    note(demands, Facility::OtherSteps, step.as<Mutate>() || step.as<SetGradMode>());
  }
  for (const Tensor* tensor : input_tensors(program)) {
    note(demands, Facility::LazyBits, tensor->conj || tensor->neg);
    note(demands, Facility::InputViews,
         tensor->offset != 0 || tensor->strides != contiguous_strides(tensor->sizes));
  }
  for (const Function& function : program.functions) {
    for (const Statement* statement : statements_in(function.body)) {
      if (const auto facility = facility_for(*statement)) note(demands, *facility, true);
    }
    const bool writes = may_write_input(program, function);
    note(demands, Facility::InputWrites, writes);
    // One tensor that is passed twice overlaps itself.
    const bool overlap = demands.contains(name_of(Facility::OverlappingInputs));
    note(demands, Facility::Aliases, writes && (overlap || inputs_share_storage(program)));
    for (const Statement* statement : operators_in(function.body)) {
      demands.merge(demands_of(*statement, [](const std::string&) { return nullptr; }));
    }
  }
  return demands;
}

Demands demands_of(const Program& program, const Trace& trace) {
  Demands demands = demands_of(program);
  for (const auto& [call, values] : trace.calls) {
    for (const auto& [name, value] : values) {
      if (!value.scalar) demands.emplace(name_of(value.values.dtype()));
    }
    const auto tensor_of = [&](const std::string& name) {
      const auto found = values.find(name);
      return found == values.end() || found->second.scalar ? nullptr : &found->second.values;
    };
    const Function& function = program.function(program.call(call).function);
    for (const Statement* statement : operators_in(function.body)) {
      demands.merge(demands_of(*statement, tensor_of));
    }
  }
  return demands;
}

}  // namespace conformance
