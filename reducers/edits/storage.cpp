#include "reducers/edits/storage.h"

#include "program/edits.h"
#include "program/inputs.h"

namespace conformance {

void move_to_own_storage(Program& program, Tensor& tensor, DType dtype, const Shape& strides) {
  const DenseTensor values = initial_values(program, tensor);
  if (shares_storage(program, tensor)) {
    const std::optional<Spread> spread = program.storage(tensor.storage).spread;
    tensor.storage = fresh_name(program, tensor.name + "_data");
    program.storages.push_back({.name = tensor.storage, .spread = spread});
  }
  tensor.dtype = dtype;
  tensor.strides = strides;
  tensor.offset = 0;
  tensor.conj = tensor.conj && is_complex(dtype);
  Elements& storage = find_named(program.storages, tensor.storage)->data;
  storage = Elements(dtype, storage_extent(tensor));
  scatter(tensor, values, storage);
}

}  // namespace conformance
