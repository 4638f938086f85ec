#include "oracles/torch/tensors.h"

#include <algorithm>
#include <array>
#include <cstring>

#include <ATen/EmptyTensor.h>
#include <ATen/Parallel.h>

namespace conformance::bridge {
namespace {

struct SilentWarnings : c10::WarningHandler {
  void process(const c10::Warning& /*warning*/) override {}
};

at::Tensor copy_of(const Elements& data, at::IntArrayRef sizes) {
  prepare_libtorch();
  at::Tensor tensor = at::detail::empty_cpu(sizes, to_torch(data.dtype()));
  std::ranges::copy(data.bytes(), static_cast<std::byte*>(tensor.data_ptr()));
  return tensor;
}

/// Copies the elements under `source`, from `axis` inwards, and returns the end of the copy.
std::byte* copy_strided(const at::Tensor& tensor, std::int64_t axis, const std::byte* source,
                        std::byte* target) {
  const std::int64_t width = tensor.element_size();
  if (axis == tensor.dim()) return std::copy_n(source, width, target);
  for (std::int64_t index = 0; index < tensor.size(axis); ++index) {
    target = copy_strided(tensor, axis + 1, source + index * tensor.stride(axis) * width, target);
  }
  return target;
}

void apply_bits(Elements& data, bool conj, bool neg) {
  for (std::int64_t index = 0; index < data.size(); ++index) {
    const Scalar value = data.get(index);
    if (is_inexact(data.dtype())) {
      const std::complex number = conj ? std::conj(value.to_complex()) : value.to_complex();
      data.set(index, neg ? -number : number);
    } else {
      data.set(index, static_cast<std::int64_t>(-static_cast<std::uint64_t>(value.to_int())));
    }
  }
}

const char* python_class(const std::exception& error) {
  if (dynamic_cast<const c10::IndexError*>(&error)) return "IndexError";
  if (dynamic_cast<const c10::ValueError*>(&error)) return "ValueError";
  if (dynamic_cast<const c10::TypeError*>(&error)) return "TypeError";
  if (dynamic_cast<const c10::NotImplementedError*>(&error)) return "NotImplementedError";
  if (dynamic_cast<const c10::LinAlgError*>(&error)) return "LinAlgError";
  return "RuntimeError";
}

}  // namespace

void prepare_libtorch() {
  static SilentWarnings silence;
  thread_local bool prepared = false;
  if (std::exchange(prepared, true)) return;
  at::set_num_threads(1);
  c10::WarningUtils::set_warning_handler(&silence);
}

DType from_torch(at::ScalarType dtype) {
  const std::optional<DType> known = dtype_of(dtype);
  TORCH_CHECK_TYPE(known, "programs have no dtype ", dtype);
  return *known;
}

at::Scalar to_torch(const Scalar& value) {
  switch (value.category()) {
    case Category::Bool: return value.to_bool();
    case Category::Integer: return value.to_int();
    case Category::Floating: return value.to_double();
    case Category::Complex: break;
  }
  return c10::complex<double>(value.to_complex());
}

Scalar from_torch(const at::Scalar& value) {
  if (value.isBoolean()) return value.toBool();
  if (value.isFloatingPoint()) return value.toDouble();
  if (value.isComplex()) return static_cast<std::complex<double>>(value.toComplexDouble());
  return value.toLong();
}

at::Tensor make_storage(const Elements& data) { return copy_of(data, data.size()); }

at::Tensor make_view(const Tensor& tensor, const at::Tensor& storage) {
  at::Tensor view = storage;
  const std::int64_t spare = storage.nbytes() % size_of(tensor.dtype) / storage.element_size();
  if (spare != 0) view = view.narrow(0, 0, storage.numel() - spare);
  if (view.scalar_type() != to_torch(tensor.dtype)) view = view.view(to_torch(tensor.dtype));
  view = view.as_strided(tensor.sizes, tensor.strides, tensor.offset);
  if (tensor.conj) view = view.conj();
  if (tensor.neg) view = view._neg_view();
  if (tensor.requires_grad) view = view.detach().requires_grad_();
  return view;
}

at::Tensor make_tensor(const DenseTensor& values) { return copy_of(values.data, values.sizes); }

DenseTensor read_values(const at::Tensor& tensor) {
  DenseTensor values{tensor.sizes().vec(), {from_torch(tensor.scalar_type()), tensor.numel()}};
  // Autograd can hand over a ZeroTensor, which has no storage.
  if (tensor.numel() == 0 || tensor._is_zerotensor()) return values;
  const auto* source = static_cast<const std::byte*>(tensor.const_data_ptr());
  if (tensor.is_contiguous()) {
    std::memcpy(values.data.bytes().data(), source, values.data.bytes().size());
  } else {
    copy_strided(tensor, 0, source, values.data.bytes().data());
  }
  if (tensor.is_conj() || tensor.is_neg()) {
    apply_bits(values.data, tensor.is_conj(), tensor.is_neg());
  }
  return values;
}

Failure describe(const std::exception& error) {
  const auto* torch_error = dynamic_cast<const c10::Error*>(&error);
  return {.type = python_class(error),
          .message = torch_error ? torch_error->what_without_backtrace() : error.what()};
}

}  // namespace conformance::bridge
