#include "backends/variant/kernels.h"

#include <algorithm>
#include <set>

#include <ATen/core/LegacyTypeDispatch.h>
#include <c10/util/hash.h>

#include "oracles/torch/boxed.h"

namespace conformance::variant {
namespace {

using bridge::is_tensor;
using bridge::is_written;

enum class Method {
  /// Eager's kernel in the next wider dtype, on operands that were never rounded.
  Wider,
  /// Another formula or order, in the working dtype. Products and sums are fused.
  OtherFormula,
  /// Eager's kernel on strided operands, which takes its scalar code instead of its vector code.
  Unvectorised,
};

Method choose_method(std::size_t seed, std::string_view name) {
  constexpr Method methods[] = {Method::Wider, Method::Wider, Method::OtherFormula,
                                Method::OtherFormula, Method::Unvectorised};
  return methods[c10::twang_mix64(seed ^ std::hash<std::string_view>{}(name)) % std::size(methods)];
}

bool is_inexact(at::ScalarType dtype) { return isFloatingType(dtype) || isComplexType(dtype); }
bool is_literal(const at::Tensor& tensor) {
  return tensor.unsafeGetTensorImpl()->is_wrapped_number();
}
std::size_t part_size(at::ScalarType dtype) { return c10::elementSize(toRealValueType(dtype)); }

/// Whether the kernel's meaning depends on the dtype or the layout that it is given, or on chance.
bool must_stay(const bridge::Kernel& kernel) {
  static const std::set<std::string_view> names = {
      "nan_to_num",  "nextafter",    "frexp",        "as_strided_scatter",     "as_strided_copy",
      "linalg_pinv", "_unsafe_view", "unsafe_split", "unsafe_split_with_sizes"};
  const std::vector<c10::Argument>& returns = kernel.schema().returns();
  return returns.empty() || (returns[0].alias_info() && !is_written(returns[0])) ||
         kernel.handle().hasTag(at::Tag::inplace_view) || names.contains(kernel.name()) ||
         kernel.name().find("empty") != std::string_view::npos ||
         (kernel.handle().hasTag(at::Tag::nondeterministic_seeded) &&
          kernel.name().find("attention") == std::string_view::npos);
}

/// The value, or a list of its items, with each tensor replaced.
c10::IValue map_tensors(const c10::IValue& value, const auto& replace) {
  if (is_tensor(value)) return replace(value.toTensor());
  if (!value.isTensorList()) return value;
  std::vector<at::Tensor> tensors = value.toTensorVector();
  for (at::Tensor& tensor : tensors) tensor = replace(tensor);
  return tensors;
}

std::vector<at::Tensor> tensors_in(const Stack& stack) {
  std::vector<at::Tensor> tensors;
  for (const c10::IValue& value : stack) {
    map_tensors(value, [&](const at::Tensor& tensor) { return tensors.emplace_back(tensor); });
  }
  return tensors;
}

at::ScalarType with_part_size(at::ScalarType dtype, std::size_t size) {
  if (!is_inexact(dtype)) return dtype;
  const at::ScalarType real = std::max(size, part_size(dtype)) > 4 ? at::kDouble : at::kFloat;
  return isComplexType(dtype) ? toComplexType(real) : real;
}

/// The same values in every other element of a new buffer.
at::Tensor spaced_out(const at::Tensor& tensor) {
  if (tensor.dim() == 0) return tensor;
  return tensor.new_empty({tensor.numel(), 2}).select(1, 0).view(tensor.sizes()).copy_(tensor);
}

/// Bytes per part of the widest inexact tensor, literals aside; 0 if there is none.
std::size_t widest_part(const std::vector<at::Tensor>& tensors) {
  std::size_t widest = 0;
  for (const at::Tensor& tensor : tensors) {
    if (is_literal(tensor) || !is_inexact(tensor.scalar_type())) continue;
    widest = std::max(widest, part_size(tensor.scalar_type()));
  }
  return widest;
}

}  // namespace

const Kernels::Unrounded* Kernels::find_unrounded(const at::Tensor& tensor) const {
  if (!tensor.has_storage() || tensor.is_conj() || tensor.is_neg()) return nullptr;
  const auto found = unrounded_.find(tensor.storage().unsafeGetStorageImpl());
  const bool usable = found != unrounded_.end() && found->second.stored.dtype() == tensor.dtype();
  return usable ? &found->second : nullptr;
}

at::Tensor Kernels::widest_form(const at::Tensor& tensor) const {
  const Unrounded* known = find_unrounded(tensor);
  // Eager's copy_ between float16 and float32 ignores the neg bit, here and when storing a result.
  if (!known) return tensor.resolve_neg();
  return known->wide.as_strided(tensor.sizes(), tensor.strides(), tensor.storage_offset());
}

/// `a * b ± c` with one rounding, if an operand of the sum is a product.
std::optional<at::Tensor> Kernels::contract(std::string_view name, const Stack& original,
                                            const Stack& converted) const {
  if ((name != "add" && name != "sub") || !is_tensor(original[1]) ||
      !original[2].toScalar().equal(1) || converted[0].toTensor().is_complex()) {
    return std::nullopt;
  }
  for (const int side : {0, 1}) {
    const at::Tensor& operand = original[side].toTensor();
    const Unrounded* product = find_unrounded(operand);
    if (!product || product->factors.empty() || !operand.is_set_to(product->stored)) continue;
    const at::Tensor& other = converted[1 - side].toTensor();
    const bool subtracts = name == "sub";
    return fused_multiply_add(subtracts && side == 1 ? -product->factors[0] : product->factors[0],
                              product->factors[1], subtracts && side == 0 ? -other : other);
  }
  return std::nullopt;
}

void Kernels::intercept(const bridge::Kernel& kernel, Stack& stack) {
  if (kernel.name().starts_with("_foreach_")) return kernel.run_open(stack);
  Stack arguments = stack;
  // Its schema does not say that it updates the running statistics.
  const bool hides_writes = kernel.name() == "native_batch_norm";
  if (kernel.schema().is_mutable() || hides_writes) {
    for (std::size_t position = 0; position < stack.size(); ++position) {
      arguments[position] = map_tensors(stack[position], [&](const at::Tensor& tensor) {
        const bool written = hides_writes || is_written(kernel.schema().arguments()[position]);
        if (written && tensor.has_storage()) {
          unrounded_.erase(tensor.storage().unsafeGetStorageImpl());
        }
        return is_literal(tensor) ? tensor : tensor.clone();
      });
    }
  }
  kernel.run(stack);
  if (must_stay(kernel)) return;
  try {
    const at::AutoDispatchBelowADInplaceOrView unseen_by_autograd;
    recompute(kernel, arguments, tensors_in(stack));
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): eager's values stand.
  }
}

void Kernels::recompute(const bridge::Kernel& kernel, const Stack& arguments,
                        const std::vector<at::Tensor>& results) {
  const std::string_view name = kernel.name();
  Stack inputs = arguments;
  for (std::size_t position = 0; position < inputs.size(); ++position) {
    if (kernel.schema().arguments()[position].is_out()) inputs[position] = c10::IValue();
  }
  const std::size_t operand_size = widest_part(tensors_in(inputs));
  if (operand_size == 0 || results.empty()) return;
  // Only 16-bit values are ordered unrounded, as compilers keep those in float32 everywhere.
  const bool orders =
      operand_size == 2 && (name == "lt" || name == "le" || name == "gt" || name == "ge");
  if (!orders && !std::ranges::all_of(results, is_inexact, &at::Tensor::scalar_type)) return;

  const Method method = choose_method(seed_, name);
  const bool pointwise = kernel.handle().hasTag(at::Tag::pointwise);
  const bool any_layout = pointwise || kernel.handle().hasTag(at::Tag::reduction);
  const std::size_t stored_size = std::max(operand_size, widest_part(results));
  const std::size_t size = method == Method::Wider ? 2 * stored_size : stored_size;
  const Formula formula = method == Method::OtherFormula ? find_formula(name) : nullptr;
  const at::ScalarType common = with_part_size(
      std::ranges::any_of(tensors_in(inputs), &at::Tensor::is_complex) || results[0].is_complex()
          ? at::kComplexFloat
          : at::kFloat,
      size);

  Stack converted;
  for (std::size_t position = 0; position < arguments.size(); ++position) {
    const c10::IValue& argument = arguments[position];
    if (argument.isInt() &&
        bridge::takes(kernel.schema().arguments()[position], c10::TypeKind::ScalarTypeType)) {
      converted.emplace_back(with_part_size(argument.toScalarType(), size));
      continue;
    }
    converted.push_back(map_tensors(argument, [&](const at::Tensor& tensor) {
      if (formula && pointwise) return widest_form(tensor).to(common, false, /*copy=*/true);
      if (is_literal(tensor) || !is_inexact(tensor.scalar_type())) return tensor;
      const at::Tensor wide = widest_form(tensor).to(with_part_size(tensor.scalar_type(), size));
      // Contiguous float32 goes to oneDNN, whose `gelu` makes a NaN of an infinity.
      const bool is_spaced = (method == Method::Unvectorised && any_layout) || name == "gelu";
      return is_spaced ? spaced_out(wide) : wide;
    }));
  }

  std::optional<at::Tensor> value;
  if (formula) value = contract(name, arguments, converted);
  if (formula && !value) value = formula(Call{kernel.schema(), converted});
  const bool is_product = formula && name == "mul" && !results[0].is_complex();
  std::vector<at::Tensor> factors = is_product ? tensors_in(converted) : std::vector<at::Tensor>{};
  if (!value) kernel.run(converted);
  const std::vector<at::Tensor> values = value ? std::vector{*value} : tensors_in(converted);

  // A backward kernel can give more gradients in one dtype than in another.
  if (!value && values.size() != results.size()) return;

  for (std::size_t index = 0; index < values.size(); ++index) {
    const at::Tensor& result = results[index];
    if (result.numel() == 0 || result._is_zerotensor()) continue;
    result.copy_(values[index].reshape(result.sizes()).to(result.scalar_type()));
    if (orders || kernel.schema().is_mutable() || result.storage_offset() != 0 ||
        result.storage().nbytes() != result.nbytes() || result.is_conj() || result.is_neg()) {
      continue;
    }
    const at::Tensor wide = result.new_empty_strided(result.sizes(), result.strides(),
                                                     with_part_size(result.scalar_type(), size));
    unrounded_[result.storage().unsafeGetStorageImpl()] = {
        result.alias(), wide.copy_(values[index].reshape(result.sizes())),
        factors.size() == 2 ? factors : std::vector<at::Tensor>{}};
  }
}

}  // namespace conformance::variant
