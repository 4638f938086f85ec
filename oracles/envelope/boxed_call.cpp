#include "oracles/envelope/boxed_call.h"

#include <ATen/EmptyTensor.h>
#include <c10/core/DefaultDtype.h>
#include <c10/util/ScopeExit.h>

#include "oracles/torch/boxed.h"
#include "oracles/torch/interpreter.h"
#include "oracles/torch/tensors.h"

namespace conformance::envelope {
namespace {

using bridge::is_tensor;
using bridge::is_written;
using bridge::takes;

/// Visits the value, or the items of a list.
void for_each_item(const c10::IValue& value, const auto& visit) {
  if (!value.isList()) return visit(value);
  for (const c10::IValue& item : value.toListRef()) visit(item);
}

at::ScalarType widened(at::ScalarType dtype) {
  if (at::isComplexType(dtype)) return at::kComplexDouble;
  return at::isFloatingType(dtype) ? at::kDouble : dtype;
}

at::Tensor make_wide_tensor(const Operand& operand, const Numbers& values) {
  const bool complex = is_complex(operand.dtype());
  at::Tensor tensor =
      at::detail::empty_cpu(operand.eager.sizes, complex ? at::kComplexDouble : at::kDouble);
  if (complex) {
    std::ranges::copy(values, static_cast<Number*>(tensor.data_ptr()));
  } else {
    std::ranges::transform(values, static_cast<double*>(tensor.data_ptr()),
                           [](Number value) { return value.real(); });
  }
  return tensor;
}

/// What stands in for `original` in one run.
c10::IValue make_operand(const c10::IValue& original, const Operand& operand,
                         const Numbers* values) {
  if (!original.isTensor()) {
    if (!values) return original;
    if (is_complex(operand.dtype())) return c10::complex<double>(values->front());
    return values->front().real();
  }
  at::Tensor tensor =
      values ? make_wide_tensor(operand, *values) : bridge::make_tensor(operand.eager);
  if (operand.literal) tensor.unsafeGetTensorImpl()->set_wrapped_number(true);
  return tensor;
}

const c10::IValue* find_argument(const bridge::Kernel& kernel, const Stack& arguments,
                                 std::string_view name) {
  const std::optional<int> position = kernel.schema().argumentIndexWithName(name);
  return position && !arguments[*position].isNone() ? &arguments[*position] : nullptr;
}

KernelTraits traits_of_draw(const bridge::Kernel& kernel) {
  const std::string_view name = kernel.name();
  const bool fills = is_written(kernel.schema().arguments().front()) && !name.starts_with("rrelu");
  return {Arithmetic::Random, Reach::All, fills || name.ends_with("_like")};
}

}  // namespace

KernelTraits traits_of(const bridge::Kernel& kernel, const Stack& arguments) {
  const c10::OperatorHandle& handle = kernel.handle();
  const std::vector<c10::Argument>& returns = kernel.schema().returns();
  const bool views = !returns.empty() && returns[0].alias_info() && !kernel.schema().is_mutable();
  if (views || handle.hasTag(at::Tag::inplace_view)) return {Arithmetic::View};

  const std::string_view name = kernel.name();
  KernelTraits traits = kernel_traits(name, handle.hasTag(at::Tag::pointwise));
  const auto given = [&](std::string_view parameter) {
    return find_argument(kernel, arguments, parameter);
  };
  const auto is_set = [&](std::string_view flag) { return given(flag) && given(flag)->toBool(); };
  if (traits.arithmetic == Arithmetic::Move) {
    if (is_set("accumulate")) {
      traits.arithmetic = Arithmetic::Sum;
      traits.terms = Terms::Scattered;
    }
    if (given("reduce")) traits.arithmetic = Arithmetic::Composite;
  } else if (name == "abs" || name == "sgn") {
    if (arguments[0].toTensor().is_complex()) traits.arithmetic = Arithmetic::Rounded;
  } else if (name == "div" || name == "round") {
    if (given("rounding_mode") || given("decimals")) traits.arithmetic = Arithmetic::Composite;
  } else if (name == "sort") {
    if (is_set("stable")) traits.arithmetic = Arithmetic::Selection;
  } else if (name == "_cdist_backward" || name == "_pdist_backward") {
    // The gradient goes to the differences that equal the saved maximum.
    if (std::isinf(given("p")->toDouble())) traits.arithmetic = Arithmetic::Matching;
  } else if (name == "topk") {
    if (!is_set("sorted")) traits.undefined_results = all_results;
  } else if (handle.hasTag(at::Tag::nondeterministic_seeded) &&
             traits.arithmetic != Arithmetic::Open) {
    const c10::IValue* dropout = given("dropout_p");
    if (!dropout || dropout->toDouble() != 0) traits = traits_of_draw(kernel);
  }
  return traits;
}

std::optional<std::vector<std::int64_t>> BoxedCall::axes() const {
  const c10::IValue* dim = find_argument(kernel_, arguments_, "dim");
  if (dim) return dim->isInt() ? std::vector{dim->toInt()} : dim->toIntVector();
  const bool reduces =
      kernel_.handle().hasTag(at::Tag::reduction) || traits_.terms == Terms::Listed;
  return reduces ? std::optional(std::vector<std::int64_t>{}) : std::nullopt;
}

bool BoxedCall::is_trigamma() const {
  return kernel_.name() == "polygamma" && find_argument(kernel_, arguments_, "n")->toInt() == 1;
}

bool BoxedCall::is_read(std::size_t position, const c10::IValue& leaf) const {
  const c10::Argument& parameter = kernel_.schema().arguments()[position];
  if (is_tensor(leaf)) return !parameter.is_out() && !(position == 0 && traits_.ignores_self);
  // The numbers that other kernels take are settings, such as a norm's order.
  const bool takes_data = traits_.elementwise() || !perturbs(traits_.arithmetic);
  return takes_data && !leaf.isNone() && takes(parameter, c10::TypeKind::NumberType);
}

bool BoxedCall::writes(std::size_t position) const {
  const c10::Argument& parameter = kernel_.schema().arguments()[position];
  if (is_written(parameter)) return true;
  // The schemas of these two do not say that they update the running statistics.
  const c10::IValue* training = find_argument(kernel_, arguments_, "training");
  return parameter.name().starts_with("running_") &&
         (kernel_.name() == "batch_norm_update_stats" ||
          (kernel_.name() == "native_batch_norm" && training->toBool()));
}

std::vector<Operand> BoxedCall::read_operands(Memory& memory) const {
  std::vector<Operand> operands;
  for (std::size_t position = 0; position < arguments_.size(); ++position) {
    const std::string_view parameter = kernel_.schema().arguments()[position].name();
    std::size_t items = 0;
    for_each_item(arguments_[position], [&](const c10::IValue& leaf) {
      const std::size_t item = items++;
      if (!is_read(position, leaf)) return;
      if (leaf.isTensor()) {
        const bool wrapped = leaf.toTensor().unsafeGetTensorImpl()->is_wrapped_number();
        operands.push_back({memory.read(leaf.toTensor()), parameter, wrapped, item});
      } else {
        operands.push_back({Ensemble(bridge::values_of(leaf)), parameter, true, item});
        if (is_inexact(operands.back().dtype())) operands.back().copy_eager();
      }
    });
  }
  return operands;
}

std::vector<at::Tensor> BoxedCall::results_of(const Stack& arguments, const Stack& returned) const {
  std::vector<at::Tensor> results;
  const auto add = [&](const c10::IValue& leaf) {
    if (is_tensor(leaf)) results.push_back(leaf.toTensor());
  };
  const c10::FunctionSchema& schema = kernel_.schema();
  for (std::size_t position = 0; position < arguments.size(); ++position) {
    if (writes(position)) for_each_item(arguments[position], add);
  }
  // Some kernels fill in gradients that were not asked for, in some dtypes.
  const c10::IValue* asked = find_argument(kernel_, arguments, "output_mask");
  for (std::size_t position = 0; position < returned.size(); ++position) {
    if (asked && !asked->toListRef()[position].toBool()) continue;
    if (!is_written(schema.returns()[position])) for_each_item(returned[position], add);
  }
  return results;
}

const std::vector<at::Tensor>& BoxedCall::take_results(const Stack& returned) {
  return results_ = results_of(arguments_, returned);
}

std::optional<std::vector<Numbers>> BoxedCall::evaluate(const std::vector<Operand>& operands,
                                                        const Arguments& values) const {
  Stack arguments;
  arguments.reserve(arguments_.size());
  std::size_t next = 0;
  for (std::size_t position = 0; position < arguments_.size(); ++position) {
    const auto widen = [&](const c10::IValue& leaf) -> c10::IValue {
      if (is_read(position, leaf)) {
        const std::size_t index = next++;
        return make_operand(leaf, operands[index], values[index]);
      }
      if (is_tensor(leaf)) {
        const at::Tensor& unread = leaf.toTensor();
        return at::Tensor(at::detail::empty_cpu(unread.sizes(), widened(unread.scalar_type())));
      }
      const c10::Argument& parameter = kernel_.schema().arguments()[position];
      if (leaf.isInt() && takes(parameter, c10::TypeKind::ScalarTypeType)) {
        return widened(leaf.toScalarType());
      }
      return leaf;
    };
    const c10::IValue& original = arguments_[position];
    if (original.isList() && !original.isIntList()) {
      c10::impl::GenericList list(original.toList().elementType());
      for (const c10::IValue& item : original.toListRef()) list.push_back(widen(item));
      arguments.emplace_back(std::move(list));
    } else {
      arguments.push_back(widen(original));
    }
  }

  Stack stack = arguments;
  try {
    const auto restore = c10::make_scope_exit(
        [previous = c10::get_default_dtype()] { c10::set_default_dtype(previous); });
    c10::set_default_dtype(caffe2::TypeMeta::Make<double>());
    kernel_.run(stack);
  } catch (const std::exception&) {
    return std::nullopt;
  }
  const std::vector<at::Tensor> results = results_of(arguments, stack);
  if (!std::ranges::equal(results, results_, {}, &at::Tensor::sizes, &at::Tensor::sizes)) {
    return std::nullopt;
  }
  std::vector<Numbers> numbers;
  numbers.reserve(results.size());
  for (const at::Tensor& result : results) {
    numbers.push_back(numbers_of(bridge::read_values(result).data));
  }
  return numbers;
}

bool BoxedCall::reads_what_it_writes() const {
  const at::Tensor& written = results_.front();
  bool found = false;
  for (std::size_t position = 0; position < arguments_.size(); ++position) {
    if (is_written(kernel_.schema().arguments()[position])) continue;
    for_each_item(arguments_[position], [&](const c10::IValue& leaf) {
      if (!is_tensor(leaf) || !overlap(leaf.toTensor(), written)) return;
      const bool in_step = traits_.elementwise() && leaf.toTensor().is_set_to(written) &&
                           leaf.toTensor().element_size() == written.element_size();
      found |= !in_step;
    });
  }
  return found;
}

Taints BoxedCall::racing_elements(const std::vector<Operand>& operands) const {
  const at::Tensor& result = results_.front();
  const bool races = kernel_.schema().is_mutable() && reads_what_it_writes();
  Taints racing(result.numel(), {races ? Rule::Race : Rule::None});
  // Where an index repeats, any of the writes may win. Adding ones instead counts them.
  const std::string_view name = kernel_.name();
  const bool overwrites =
      traits_.arithmetic == Arithmetic::Move && operands.size() > 2 && operands.back().size() > 1;
  if (!overwrites || racing.empty()) return racing;
  const auto zeros = [&] { return result.new_zeros(result.sizes(), at::kLong); };
  const auto ones = [&](at::IntArrayRef sizes) { return result.new_ones(sizes, at::kLong); };
  at::Tensor writes;
  if (name == "scatter") {
    const at::Tensor& index = arguments_[2].toTensor();
    writes = zeros().scatter_add_(arguments_[1].toInt(), index, ones(index.sizes()));
  } else if (name == "index_copy") {
    writes = zeros().index_add_(arguments_[1].toInt(), arguments_[2].toTensor(),
                                ones(arguments_[3].toTensor().sizes()));
  } else if (name == "index_put" || name == "_index_put_impl") {
    writes = zeros().index_put_(arguments_[1].toOptionalTensorList(), ones({}), true);
  } else if (name == "put") {
    const at::Tensor& index = arguments_[1].toTensor();
    writes = zeros().put_(index, ones(index.sizes()), true);
  } else {
    return racing;
  }
  const DenseTensor counts = bridge::read_values(writes);
  for (std::size_t index = 0; index < racing.size(); ++index) {
    if (counts.data.get(index).to_int() > 1) racing[index] = {Rule::Race};
  }
  return racing;
}

}  // namespace conformance::envelope
