#pragma once

#include <optional>
#include <unordered_map>
#include <vector>

#include "backends/variant/formulas.h"
#include "oracles/torch/interceptor.h"

namespace conformance::variant {

/// Replaces the values of eager's kernels, forward and backward, with ones computed another way.
/// Eager still runs first and settles dtypes, strides, aliasing and errors.
class Kernels : public bridge::Interceptor {
 public:
  /// The seed picks a method for each kernel.
  explicit Kernels(std::size_t seed) : seed_(seed) {}

 private:
  /// What a fusing compiler would still have in registers of a result that eager has stored.
  struct Unrounded {
    at::Tensor stored;
    /// Has the strides of `stored`.
    at::Tensor wide;
    /// Set if it is a product of two real tensors.
    std::vector<at::Tensor> factors;
  };

  void intercept(const bridge::Kernel& kernel, Stack& stack) override;
  void recompute(const bridge::Kernel& kernel, const Stack& arguments,
                 const std::vector<at::Tensor>& results);
  const Unrounded* find_unrounded(const at::Tensor& tensor) const;
  at::Tensor widest_form(const at::Tensor& tensor) const;
  std::optional<at::Tensor> contract(std::string_view name, const Stack& original,
                                     const Stack& converted) const;

  std::size_t seed_;
  std::unordered_map<const c10::StorageImpl*, Unrounded> unrounded_;
};

}  // namespace conformance::variant
