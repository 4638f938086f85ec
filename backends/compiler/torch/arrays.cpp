#include "backends/compiler/torch/arrays.h"

#include <ATen/core/Tensor.h>
#include <c10/core/Allocator.h>

#include "backends/compiler/errors.h"
#include "oracles/torch/dtypes.h"

namespace conformance::compiler::binding {
namespace {

struct StorageLoan final : Loan {
  StorageLoan(c10::Storage storage, const Place& place)
      : storage(std::move(storage)), gpu(place.gpu), size(this->storage.nbytes()) {}

  std::byte* data() const override {
    if (storage.nbytes() < size) throw ProgramError("the storage of a saved tensor has shrunk");
    // Asking for it as mutable would end a lazy clone, and compiled code only reads an argument.
    return const_cast<std::byte*>(static_cast<const std::byte*>(storage.data()));
  }

  std::shared_ptr<Space> space() const override { return gpu; }

  std::uint64_t version() const override {
    return counter.enabled() ? counter.current_version() : 0;
  }

  c10::Storage storage;
  std::shared_ptr<Space> gpu;
  std::size_t size;
  /// That of the tensor on it, once there is one.
  c10::VariableVersion counter{c10::VariableVersion::DISABLED};
};

}  // namespace

bool is_plain(const at::TensorBase& tensor, c10::Device device) {
  using enum c10::DispatchKey;
  static const c10::DispatchKeySet usual{CPU,          AutogradCPU,  AutocastCPU,     CUDA,
                                         AutogradCUDA, AutocastCUDA, ADInplaceOrView, Conjugate,
                                         Negative};
  return tensor.device() == device && usual.isSupersetOf(tensor.key_set()) &&
         bridge::dtype_of(tensor.scalar_type()) &&
         !tensor.unsafeGetTensorImpl()->_fw_grad(0, tensor).defined();
}

Array borrow(const at::TensorBase& tensor, const Place& place) {
  auto loan = std::make_shared<StorageLoan>(tensor.storage(), place);
  loan->counter = tensor.unsafeGetTensorImpl()->version_counter();
  const std::size_t size = loan->size;
  return {Memory::borrow(std::move(loan), size),
          bridge::dtype_of(tensor.scalar_type()).value(),
          tensor.sizes().vec(),
          tensor.strides().vec(),
          tensor.storage_offset(),
          tensor.is_conj(),
          tensor.is_neg()};
}

std::shared_ptr<Loan> lend(std::size_t bytes, const Place& place) {
  return std::make_shared<StorageLoan>(
      c10::Storage(c10::Storage::use_byte_size_t(), bytes, c10::GetAllocator(place.device.type()),
                   /*resizable=*/true),
      place);
}

at::TensorBase tensor_of(const Array& array) {
  auto& loan = dynamic_cast<StorageLoan&>(*array.memory->loan());
  const auto key = loan.gpu ? c10::DispatchKey::CUDA : c10::DispatchKey::CPU;
  auto tensor = c10::make_intrusive<c10::TensorImpl>(
      c10::Storage(loan.storage), c10::DispatchKeySet(key),
      c10::scalarTypeToTypeMeta(bridge::to_torch(array.dtype)));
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
