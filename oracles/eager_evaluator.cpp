#include "oracles/eager_evaluator.h"

#include <ATen/CPUGeneratorImpl.h>
#include <torch/csrc/autograd/autograd.h>

#include "oracles/torch/interpreter.h"
#include "oracles/torch/statements.h"
#include "oracles/torch/tensors.h"
#include "program/catalogue.h"

namespace conformance {
namespace {

class EagerEvaluator final : public Evaluator {
 public:
  void reset() override {
    values_.clear();
    leaves_.clear();
    // What is kept of a random operator must not depend on earlier cases.
    at::detail::getDefaultCPUGenerator().get<at::CPUGeneratorImpl>()->set_current_seed(0);
  }

  std::size_t allocate(const Elements& data) override {
    values_.emplace_back(bridge::make_storage(data));
    return values_.size() - 1;
  }

  EagerValue create(const Tensor& tensor, std::size_t memory) override {
    at::Tensor view = bridge::make_view(tensor, values_.at(memory).toTensor());
    if (tensor.requires_grad) leaves_.push_back(view);
    return keep(std::move(view));
  }

  EagerValue create(const Scalar& scalar) override { return keep(bridge::to_torch(scalar)); }

  void refresh(EagerValue& value) override { value = copy_of(value.handle); }

  Evaluation run(const Statement& statement, const EagerScope& scope, const Modes& modes) override {
    return attempt([&] {
      const bridge::ModeGuard guard(modes);
      std::vector<bridge::Value> results = bridge::run_statement(
          statement, [&](const std::string& name) { return values_.at(scope.at(name).handle); });
      const Operator* row = find_operator(statement.op);
      if (row && row->has(Trait::Uninitialised)) results.front().toTensor().zero_();
      return results;
    });
  }

  Evaluation differentiate(std::span<const std::size_t> outputs,
                           std::span<const std::size_t> cotangents) override {
    return attempt([&] {
      std::vector<at::Tensor> gradients =
          torch::autograd::grad(tensors(outputs), leaves_, tensors(cotangents),
                                /*retain_graph=*/false, /*create_graph=*/false,
                                /*allow_unused=*/true);
      std::erase_if(gradients, [](const at::Tensor& gradient) { return !gradient.defined(); });
      return gradients;
    });
  }

 private:
  Evaluation attempt(const auto& compute) {
    Evaluation evaluation;
    try {
      for (auto& result : compute()) evaluation.results.push_back(keep(std::move(result)));
    } catch (const std::exception& error) {
      return {.error = bridge::describe(error).message};
    }
    return evaluation;
  }

  std::vector<at::Tensor> tensors(std::span<const std::size_t> handles) const {
    std::vector<at::Tensor> found;
    for (const std::size_t handle : handles) found.push_back(values_.at(handle).toTensor());
    return found;
  }

  EagerValue keep(bridge::Value value) {
    values_.push_back(std::move(value));
    return copy_of(values_.size() - 1);
  }

  EagerValue copy_of(std::size_t handle) const {
    const bridge::Value& value = values_.at(handle);
    EagerValue copy{.handle = handle, .values = bridge::values_of(value)};
    copy.scalar = !value.isTensor();
    if (copy.scalar) return copy;
    const at::Tensor& tensor = value.toTensor();
    copy.strides = tensor.strides().vec();
    copy.offset = tensor.storage_offset();
    copy.requires_grad = tensor.requires_grad();
    // Every value lives until `reset`, so no address is reused.
    copy.storage = reinterpret_cast<std::size_t>(
        tensor.unsafeGetTensorImpl()->unsafe_storage().unsafeGetStorageImpl());
    return copy;
  }

  std::vector<bridge::Value> values_;
  std::vector<at::Tensor> leaves_;
};

}  // namespace

std::unique_ptr<Evaluator> make_eager_evaluator() { return std::make_unique<EagerEvaluator>(); }

}  // namespace conformance
