#include "backends/compiler/worker/eager_fallback.h"

#include <algorithm>
#include <map>

#include <c10/core/GradMode.h>
#include <c10/core/InferenceMode.h>
#include <torch/csrc/autograd/autograd.h>

#include "backends/compiler/errors.h"
#include "oracles/torch/statements.h"
#include "oracles/torch/tensors.h"

namespace conformance::compiler {
namespace {

/// Calls `work` with gradients enabled, and words what it throws as the compiler's error.
auto in_libtorch(const auto& work) {
  const c10::AutoGradMode recording(true);
  try {
    return work();
  } catch (const std::exception& error) {
    throw ProgramError(bridge::describe(error).message);
  }
}

/// Pairs the compiler's memories with copies in libtorch, so that aliasing carries both ways.
class Mirror {
 public:
  at::Tensor to_torch(const Array& array, bool is_inference = false) {
    std::optional<c10::InferenceMode> inference;
    if (is_inference) inference.emplace();
    auto pair = std::ranges::find(pairs_, array.memory, &Pair::memory);
    if (pair == pairs_.end()) {
      const Elements bytes(DType::UInt8, {array.memory->data(), array.memory->size()});
      pair = pairs_.insert(pair, {array.memory, bridge::make_storage(bytes)});
    }
    return bridge::make_view({.dtype = array.dtype,
                              .sizes = array.sizes,
                              .strides = array.strides,
                              .offset = array.offset,
                              .conj = array.conj,
                              .neg = array.neg},
                             pair->tensor)
        .detach();
  }

  Array from_torch(const at::Tensor& tensor) {
    if (tensor._is_zerotensor()) return copy_of(tensor);
    auto pair = std::ranges::find_if(
        pairs_, [&](const Pair& known) { return known.tensor.is_alias_of(tensor); });
    if (pair == pairs_.end()) {
      const c10::Storage& storage = tensor.storage();
      const std::span bytes(static_cast<const std::byte*>(storage.data()), storage.nbytes());
      pair = pairs_.insert(pair, {std::make_shared<Memory>(bytes), tensor});
    }
    return {pair->memory,
            bridge::from_torch(tensor.scalar_type()),
            tensor.sizes().vec(),
            tensor.strides().vec(),
            tensor.storage_offset(),
            tensor.is_conj(),
            tensor.is_neg(),
            tensor.requires_grad()};
  }

  static Array copy_of(const at::Tensor& tensor) {
    Array array = make_array(bridge::read_values(tensor));
    array.requires_grad = tensor.requires_grad();
    return array;
  }

 private:
  struct Pair {
    std::shared_ptr<Memory> memory;
    at::Tensor tensor;
  };

  std::vector<Pair> pairs_;
};

/// What one statement left in autograd. Entries that are no tensors are undefined.
struct Record {
  std::vector<at::Tensor> operands;
  /// What each operand's gradient is taken by.
  std::vector<at::Tensor> leaves;
  std::vector<at::Tensor> values;

  std::vector<std::optional<Array>> operator()(const std::vector<std::optional<Array>>& cotangents,
                                               const std::vector<bool>& overwritten) const {
    return in_libtorch([&] {
      for (std::size_t index = 0; index < overwritten.size(); ++index) {
        const at::Tensor& tensor =
            index < operands.size() ? operands[index] : values[index - operands.size()];
        if (overwritten[index] && tensor.defined()) tensor.unsafeGetTensorImpl()->bump_version();
      }
      return gradients(cotangents);
    });
  }

  std::vector<std::optional<Array>> gradients(
      const std::vector<std::optional<Array>>& cotangents) const {
    std::vector<at::Tensor> outputs;
    std::vector<at::Tensor> incoming;
    for (std::size_t index = 0; index < cotangents.size(); ++index) {
      if (!cotangents[index]) continue;
      outputs.push_back(values[index]);
      incoming.push_back(Mirror().to_torch(*cotangents[index]));
    }
    std::vector<at::Tensor> inputs;
    std::ranges::copy_if(leaves, std::back_inserter(inputs), &at::Tensor::defined);
    const std::vector<at::Tensor> found =
        torch::autograd::grad(outputs, inputs, incoming, /*retain_graph=*/true,
                              /*create_graph=*/false, /*allow_unused=*/true);
    std::vector<std::optional<Array>> result(leaves.size());
    auto gradient = found.begin();
    for (std::size_t index = 0; index < leaves.size(); ++index) {
      if (!leaves[index].defined()) continue;
      if (gradient->defined()) result[index] = Mirror::copy_of(*gradient);
      ++gradient;
    }
    return result;
  }
};

/// Makes `tensor` require a gradient, and returns its leaf. A leaf itself cannot be written to.
at::Tensor attach_leaf(const at::Tensor& tensor, bool written) {
  if (!written) return tensor.requires_grad_();
  const at::Tensor leaf = tensor.clone().requires_grad_();
  tensor.copy_(leaf);
  return leaf;
}

}  // namespace

EagerResults run_on_libtorch(const Statement& statement, const std::vector<EagerOperand>& operands,
                             std::optional<DType> autocast) {
  return in_libtorch([&] {
    const bridge::ModeGuard modes({.autocast = autocast});
    Mirror mirror;
    Record record;
    std::map<std::string, bridge::Value> variables;
    for (const auto& [name, value, written, is_inference] : operands) {
      const auto* array = std::get_if<Array>(&value);
      const at::Tensor tensor =
          array != nullptr ? mirror.to_torch(*array, is_inference) : at::Tensor();
      record.operands.push_back(tensor);
      record.leaves.push_back(
          array != nullptr && array->requires_grad ? attach_leaf(tensor, written) : at::Tensor());
      variables[name] =
          array != nullptr ? bridge::Value(tensor) : bridge::to_torch(std::get<Scalar>(value));
    }
    std::vector<bridge::Value> returned = bridge::run_statement(
        statement, [&](const std::string& name) { return variables.at(name); });
    returned.resize(statement.results.size());

    EagerResults results;
    for (const bridge::Value& value : returned) {
      for (std::size_t index = 0; value.isTensor() && index < operands.size(); ++index) {
        if (!value.toTensor().is_same(record.operands[index])) continue;
        results.returned_operands[results.values.size()] = index;
      }
      record.values.push_back(value.isTensor() ? value.toTensor() : at::Tensor());
      results.values.push_back(value.isTensor() ? Datum(mirror.from_torch(value.toTensor()))
                                                : bridge::from_torch(value.toScalar()));
    }
    for (std::size_t index = 0; index < operands.size(); ++index) {
      if (!operands[index].written) continue;
      const at::Tensor& tensor = record.values.emplace_back(record.operands[index]);
      const bool is_resized = tensor.sizes() != std::get<Array>(operands[index].value).sizes;
      results.values.emplace_back(is_resized ? Mirror().from_torch(tensor)
                                             : Mirror::copy_of(tensor));
    }
    results.backward = std::move(record);
    return results;
  });
}

}  // namespace conformance::compiler
