#include "reducers/edit.h"
#include "reducers/edits/storage.h"

namespace conformance {

void clear_bits(Program& program, const Trace& /*trace*/, Sites& sites) {
  for (Tensor& tensor : program.tensors) {
    for (bool* bit : {&tensor.conj, &tensor.neg}) {
      if (!*bit || !sites.take()) continue;
      const DenseTensor values = initial_values(program, tensor);
      *bit = false;
      scatter(tensor, values, find_named(program.storages, tensor.storage)->data);
    }
  }
}

void separate_storages(Program& program, const Trace& /*trace*/, Sites& sites) {
  const Program before = program;
  for (Tensor& tensor : program.tensors) {
    if (shares_storage(before, before.tensor(tensor.name)) && sites.take()) {
      move_to_own_storage(program, tensor, tensor.dtype, tensor.strides);
    }
  }
}

void make_contiguous(Program& program, const Trace& /*trace*/, Sites& sites) {
  for (Tensor& tensor : program.tensors) {
    const Shape strides = contiguous_strides(tensor.sizes);
    if (tensor.strides != strides && sites.take()) {
      move_to_own_storage(program, tensor, tensor.dtype, strides);
    }
  }
}

void trim_storages(Program& program, const Trace& /*trace*/, Sites& sites) {
  for (Tensor& tensor : program.tensors) {
    const Elements& data = program.storage(tensor.storage).data;
    const bool tight =
        tensor.offset == 0 && data.dtype() == tensor.dtype && data.size() == storage_extent(tensor);
    if (!tight && !shares_storage(program, tensor) && sites.take()) {
      move_to_own_storage(program, tensor, tensor.dtype, tensor.strides);
    }
  }
}

}  // namespace conformance
