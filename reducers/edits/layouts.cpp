#include <algorithm>

#include "program/inputs.h"
#include "reducers/edit.h"
#include "reducers/edits/storage.h"

namespace conformance {

void clear_bits(Program& program, const Trace& /*trace*/, Sites& sites) {
  for (Tensor& tensor : program.tensors) {
    for (const auto field : {&Tensor::conj, &Tensor::neg}) {
      if (tensor.*field && sites.take()) resolve_bit(program, tensor, field);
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

/// Where the views must stay as they are, the elements before or after them all can still go.
void trim_storage_ends(Program& program, const Trace& /*trace*/, Sites& sites) {
  for (Storage& storage : program.storages) {
    std::vector<Tensor*> views;
    for (Tensor& tensor : program.tensors) {
      if (tensor.storage == storage.name) views.push_back(&tensor);
    }
    const auto is_plain = [&](const Tensor* view) {
      return view->dtype == storage.data.dtype() && element_count(view->sizes) > 0;
    };
    if (views.empty() || !std::ranges::all_of(views, is_plain)) continue;
    std::int64_t first = storage.data.size();
    std::int64_t last = 0;
    for (const Tensor* view : views) {
      first = std::min(first, view->offset);
      last = std::max(last, storage_extent(*view));
    }
    const std::int64_t begin = first > 0 && sites.take() ? first : 0;
    const std::int64_t end =
        last < storage.data.size() && sites.take() ? last : storage.data.size();
    const std::size_t width = size_of(storage.data.dtype());
    storage.data = Elements(storage.data.dtype(),
                            storage.data.bytes().subspan(begin * width, (end - begin) * width));
    for (Tensor* view : views) view->offset -= begin;
  }
}

}  // namespace conformance
