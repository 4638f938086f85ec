#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <variant>

#include "backends/compiler/runtime/space.h"
#include "program/tensor.h"

namespace conformance::compiler {

/// Bytes that another library owns, and that it may write to or move between calls.
class Loan {
 public:
  virtual ~Loan() = default;

  virtual std::byte* data() const = 0;
  /// Where they are. Null is the host's memory.
  virtual std::shared_ptr<Space> space() const { return nullptr; }
  /// It changes with every write.
  virtual std::uint64_t version() const = 0;
};

/// Bytes that arrays view. A copy is a snapshot, which costs nothing until one side is written.
///
/// They stay where compiled code left them, and move only when they are asked for elsewhere.
class Memory {
 public:
  /// The alignment of the bytes. Up to the next multiple of it they can be read, as zeros.
  static constexpr std::size_t alignment = 64;

  /// Uninitialised. A null space is the host's.
  explicit Memory(std::size_t size, std::shared_ptr<Space> space = nullptr);
  explicit Memory(std::span<const std::byte> bytes);
  /// These bytes have no padding and no snapshots, and a write to them throws Unsupported.
  static std::shared_ptr<Memory> borrow(std::shared_ptr<Loan> loan, std::size_t size);

  Loan* loan() const { return loan_.get(); }
  std::size_t size() const { return size_; }
  std::size_t padded_size() const { return (size_ + alignment - 1) / alignment * alignment; }
  const std::byte* data() const;
  /// Where code in `space` finds the bytes, with their padding up to `extent`. Only what first
  /// fills them may write there.
  std::byte* data_in(const std::shared_ptr<Space>& space, std::size_t extent) const;
  /// Counts as a write. The pointer is good until the memory is next passed to compiled code.
  std::byte* mutable_data();
  /// Keeps the bytes, and adds uninitialised ones up to `size`. It counts as a write.
  void grow(std::size_t size);
  /// The number of writes so far.
  std::uint64_t version() const { return loan_ ? loan_->version() : version_; }

 private:
  struct Copies;

  Memory() = default;
  void require_own() const;

  std::size_t size_ = 0;
  std::shared_ptr<Loan> loan_;
  std::shared_ptr<Copies> copies_;
  std::uint64_t version_ = 0;
};

/// A tensor as compiled code takes and returns it. Strides and offset count elements.
struct Array {
  std::shared_ptr<Memory> memory;
  DType dtype = DType::Float32;
  Shape sizes;
  Shape strides;
  std::int64_t offset = 0;
  bool conj = false;
  bool neg = false;
  bool requires_grad = false;

  const std::byte* data() const { return memory->data() + (offset * size_of(dtype)); }
  std::byte* mutable_data() const { return memory->mutable_data() + (offset * size_of(dtype)); }
  std::byte* data_in(const std::shared_ptr<Space>& space) const;
};

/// What a variable holds.
using Datum = std::variant<Array, Scalar>;

/// A new, uninitialised array.
Array allocate(DType dtype, Shape sizes, Shape strides, std::shared_ptr<Space> space = nullptr);

/// A contiguous array with a copy of `values`.
Array make_array(const DenseTensor& values);

/// A copy of the values that `array` shows.
DenseTensor read_values(const Array& array);

/// Copies elements bit for bit between arrays of one dtype and shape, in different memories.
void copy_elements(const Array& source, const Array& target);

/// One past the last byte that the array views; 0 if it is empty.
std::size_t byte_extent(const Array& array);

}  // namespace conformance::compiler
