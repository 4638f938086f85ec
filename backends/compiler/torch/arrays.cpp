#include "backends/compiler/torch/arrays.h"

#include <algorithm>

#include <ATen/core/Tensor.h>
#include <c10/core/CPUAllocator.h>

#include "backends/compiler/errors.h"

namespace conformance::compiler::binding {
namespace {

using c10::ScalarType;

constexpr std::pair<DType, ScalarType> dtypes[] = {
    {DType::Float32, ScalarType::Float},
    {DType::Complex64, ScalarType::ComplexFloat},
    {DType::Float64, ScalarType::Double},
    {DType::Complex128, ScalarType::ComplexDouble},
    {DType::BFloat16, ScalarType::BFloat16},
    {DType::Float16, ScalarType::Half},
    {DType::Complex32, ScalarType::ComplexHalf},
    {DType::Int64, ScalarType::Long},
    {DType::Int32, ScalarType::Int},
    {DType::Int16, ScalarType::Short},
    {DType::Int8, ScalarType::Char},
    {DType::UInt8, ScalarType::Byte},
    {DType::Bool, ScalarType::Bool},
};

struct StorageLoan final : Loan {
  explicit StorageLoan(c10::Storage storage)
      : storage(std::move(storage)), size(this->storage.nbytes()) {}

  std::byte* data() const override {
    if (storage.nbytes() < size) throw ProgramError("the storage of a saved tensor has shrunk");
    // Asking for it as mutable would end a lazy clone, and compiled code only reads an argument.
    return const_cast<std::byte*>(static_cast<const std::byte*>(storage.data()));
  }

  std::uint64_t version() const override {
    return counter.enabled() ? counter.current_version() : 0;
  }

  c10::Storage storage;
  std::size_t size;
  /// That of the tensor on it, once there is one.
  c10::VariableVersion counter{c10::VariableVersion::DISABLED};
};

}  // namespace

std::optional<DType> dtype_of(ScalarType type) {
  const auto* found = std::ranges::find(dtypes, type, &std::pair<DType, ScalarType>::second);
  return found != std::end(dtypes) ? std::optional(found->first) : std::nullopt;
}

bool is_plain(const at::TensorBase& tensor) {
  using enum c10::DispatchKey;
  static const c10::DispatchKeySet usual{CPU,         AutogradCPU, ADInplaceOrView,
                                         AutocastCPU, Conjugate,   Negative};
  return tensor.is_cpu() && usual.isSupersetOf(tensor.key_set()) &&
         dtype_of(tensor.scalar_type()) &&
         !tensor.unsafeGetTensorImpl()->_fw_grad(0, tensor).defined();
}

Array borrow(const at::TensorBase& tensor) {
  auto loan = std::make_shared<StorageLoan>(tensor.storage());
  loan->counter = tensor.unsafeGetTensorImpl()->version_counter();
  const std::size_t size = loan->size;
  return {Memory::borrow(std::move(loan), size),
          dtype_of(tensor.scalar_type()).value(),
          tensor.sizes().vec(),
          tensor.strides().vec(),
          tensor.storage_offset(),
          tensor.is_conj(),
          tensor.is_neg()};
}

std::shared_ptr<Loan> lend(std::size_t bytes) {
  return std::make_shared<StorageLoan>(c10::Storage(c10::Storage::use_byte_size_t(), bytes,
                                                    c10::GetCPUAllocator(), /*resizable=*/true));
}

at::TensorBase tensor_of(const Array& array) {
  auto& loan = dynamic_cast<StorageLoan&>(*array.memory->loan());
  const ScalarType type =
      std::ranges::find(dtypes, array.dtype, &std::pair<DType, ScalarType>::first)->second;
  auto tensor = c10::make_intrusive<c10::TensorImpl>(c10::Storage(loan.storage),
                                                     c10::DispatchKeySet(c10::DispatchKey::CPU),
                                                     c10::scalarTypeToTypeMeta(type));
  tensor->set_sizes_and_strides(c10::IntArrayRef(array.sizes), c10::IntArrayRef(array.strides),
                                array.offset);
  tensor->_set_conj(array.conj);
  tensor->_set_neg(array.neg);
  if (loan.counter.enabled()) {
    tensor->set_version_counter(loan.counter);
  } else {
    loan.counter = tensor->version_counter();
  }
  return at::TensorBase(std::move(tensor));
}

}  // namespace conformance::compiler::binding
