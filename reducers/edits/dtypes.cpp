#include <algorithm>
#include <set>

#include "reducers/edit.h"
#include "reducers/edits/storage.h"

namespace conformance {
namespace {

void for_each_dtype_argument(Program& program, const std::function<void(DType&)>& visit) {
  for (Function& function : program.functions) {
    for (Statement* statement : operators_in(function.body)) {
      for_each_leaf(*statement, [&](Argument& argument) {
        if (auto* dtype = argument.as<DType>()) visit(*dtype);
      });
    }
  }
}

/// Converts whole a storage that is viewed only as its own dtype, so that its views still overlap.
void convert_storage(Program& program, Storage& storage, DType to) {
  for (const Tensor& tensor : program.tensors) {
    if (tensor.storage == storage.name && tensor.dtype != storage.data.dtype()) return;
  }
  Elements converted(to, storage.data.size());
  for (std::int64_t index = 0; index < converted.size(); ++index) {
    converted.set(index, storage.data.get(index));
  }
  storage.data = std::move(converted);
  for (Tensor& tensor : program.tensors) {
    if (tensor.storage != storage.name) continue;
    tensor.dtype = to;
    tensor.conj = tensor.conj && is_complex(to);
  }
}

void replace_dtype(Program& program, DType from, DType to) {
  for (Storage& storage : program.storages) {
    if (storage.data.dtype() == from) convert_storage(program, storage, to);
  }
  for (Tensor& tensor : program.tensors) {
    if (tensor.dtype == from) move_to_own_storage(program, tensor, to, tensor.strides);
  }
  for_each_dtype_argument(program, [&](DType& dtype) {
    if (dtype == from) dtype = to;
  });
}

/// A site is a dtype, everywhere at once, since many operators want their operands to agree.
void simplify_dtypes(Program& program, Sites& sites, DType (*simpler)(DType)) {
  std::set<DType> present;
  for (const Tensor* input : input_tensors(program)) present.insert(input->dtype);
  for_each_dtype_argument(program, [&](DType& dtype) { present.insert(dtype); });
  for (const DType dtype : present) {
    if (simpler(dtype) != dtype && sites.take()) replace_dtype(program, dtype, simpler(dtype));
  }
}

}  // namespace

void use_float32(Program& program, const Trace& /*trace*/, Sites& sites) {
  simplify_dtypes(program, sites, [](DType) { return DType::Float32; });
}

void use_usual_widths(Program& program, const Trace& /*trace*/, Sites& sites) {
  simplify_dtypes(program, sites, [](DType dtype) {
    if (is_complex(dtype)) return DType::Complex64;
    return is_integer(dtype) ? DType::Int64 : dtype;
  });
}

/// This one is no simplification: it makes a near variant of a finding.
void use_other_width(Program& program, const Trace& /*trace*/, Sites& sites) {
  const auto is_double = [](const Tensor* input) {
    return real_dtype(input->dtype) == DType::Float64;
  };
  if (std::ranges::any_of(input_tensors(program), is_double)) {
    simplify_dtypes(program, sites, [](DType dtype) {
      return dtype == DType::Float64      ? DType::Float32
             : dtype == DType::Complex128 ? DType::Complex64
                                          : dtype;
    });
  } else {
    simplify_dtypes(program, sites, [](DType dtype) {
      return is_floating(dtype) ? DType::Float64 : is_complex(dtype) ? DType::Complex128 : dtype;
    });
  }
}

}  // namespace conformance
