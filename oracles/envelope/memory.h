#pragma once

#include <map>
#include <unordered_map>
#include <vector>

#include <ATen/core/Tensor.h>

#include "oracles/envelope/ensemble.h"

namespace conformance::envelope {

/// What the runs hold in each of eager's storages. Since it mirrors memory and not tensors, views,
/// aliasing and mutation need no rules. A storage that was never written holds eager's values.
class Memory {
 public:
  Ensemble read(const at::Tensor& tensor);

  /// Called once eager has written the tensor. Elements that share their place are tainted.
  void write(const at::Tensor& tensor, const Ensemble& values);

 private:
  /// A storage seen as one real or discrete dtype. A complex element is two cells.
  struct Layer {
    /// `run_count` values per cell, for an inexact dtype.
    std::vector<double> values;
    Taints tainted;
  };

  struct Mirror {
    /// Keeps the storage's address from being reused.
    c10::Storage storage;
    std::map<DType, Layer> layers;
  };

  Layer& layer_of(const at::Tensor& tensor);

  std::unordered_map<const c10::StorageImpl*, Mirror> mirrors_;
};

/// Whether two tensors have a byte in common.
bool overlap(const at::Tensor& left, const at::Tensor& right);

}  // namespace conformance::envelope
