#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <vector>

#include "backends/compiler/frontend/stager.h"

namespace conformance::compiler::frontend {

/// How a view's values come from its parent's, and how a write goes back.
struct Lens {
  std::function<Value(Value parent)> get;
  /// Empty for a view, such as `expand`, whose elements may share a place.
  std::function<Value(Value parent, Value part)> put;
};

/// An index into `Tape::histories`.
using HistoryId = int;

class Scope;
struct TensorState;

/// What eager PyTorch would allocate.
struct Storage {
  /// The memory that held the contents at first, unless the trace computed them.
  std::optional<Slot> slot;
  /// Whether the caller owns that memory, so that writes have to reach it.
  bool is_argument = false;
  /// The tensors on it that are no view of another.
  std::vector<TensorState*> roots;
  /// The contents as a vector of reals. It is set by the first write that lenses cannot express.
  /// Until then the first root holds every write.
  Value flat;
  /// The number of writes.
  int version = 0;
  bool has_grown = false;
};

struct TensorState {
  Scope* scope = nullptr;
  Layout layout;
  Storage* storage = nullptr;
  /// With the lens, where the data comes from. A view without a lens goes by its strides.
  TensorState* parent = nullptr;
  Lens lens;
  /// The tensor whose gradient this one shares: itself, unless it is a differentiable view.
  TensorState* base = nullptr;
  /// For a view that was made while nothing was recorded: the base that it would have had.
  const TensorState* unseen_base = nullptr;
  /// The values shown when the storage had `version`.
  Value value;
  int version = 0;
  /// A base has one if it requires a gradient. A view that eager made has its own, until a write.
  std::optional<HistoryId> history;
  bool is_leaf = false;
  /// For one of several views that an operator returned, the storage's version then. Autograd
  /// refuses a write through such a view, and its use after any other write.
  std::optional<int> split_at;
  /// It was made under `inference_mode`, or is a view of one that was. Autograd cannot save it.
  bool is_inference = false;
  /// Outside that mode, such a tensor takes writes only if `detach` has given it a version.
  bool has_own_version = false;
  /// Set for a Python number, which takes part in operators as a 0-dim tensor.
  std::optional<Number> number;
};

/// A tensor during tracing. Views and writes are resolved here, so the graph has neither: reading
/// replays a view's lenses on the current contents, and writing runs them backwards.
class Tensor {
 public:
  Tensor() = default;
  explicit Tensor(TensorState& state) : state_(&state) {}

  explicit operator bool() const { return state_ != nullptr; }
  TensorState* operator->() const { return state_; }
  Scope& scope() const { return *state_->scope; }
  Guards& guards() const;
  const Layout& layout() const { return state_->layout; }
  DType dtype() const { return layout().dtype; }
  const Sizes& sizes() const { return layout().sizes; }
  const Sizes& strides() const { return layout().strides; }
  int rank() const { return layout().rank(); }
  bool is_number() const { return state_->number.has_value(); }
  std::optional<HistoryId> history() const;
  bool requires_grad() const { return history().has_value(); }

  /// The values that the tensor shows now, with its conj and neg bits applied.
  Value value() const;
  /// Writes values of the tensor's type. With `recorded`, gradients flow back through them.
  void assign(Value values, bool recorded) const;

  Tensor view(Layout layout, Lens lens) const;
  /// A view that is known only by its strides.
  Tensor strided_view(Layout layout) const { return view(std::move(layout), {}); }
  Tensor detached() const;
  /// A tensor of any dtype on the same storage, which shares no gradient.
  Tensor reinterpreted(Layout layout) const;

  friend bool operator==(const Tensor&, const Tensor&) = default;

 private:
  TensorState* state_ = nullptr;
};

using Tensors = std::vector<Tensor>;

/// Owns the tensors of one trace.
class Scope {
 public:
  Scope(Recording& recording, Guards& guards, Stager& stager)
      : recording(recording), guards(guards), stager(stager) {}

  /// A result in new storage.
  Tensor make(Value value, Sizes strides);
  Tensor make(Value value) { return make(value, row_major_strides(value.sizes())); }
  Tensor make(const Number& number);
  /// The array in a slot. With `neighbour` it is on that tensor's storage.
  Tensor load(Slot slot, const Layout& layout, Tensor neighbour = {});
  Tensor add(TensorState state);

  std::deque<Storage>& storages() { return storages_; }

  Size byte_size(const Storage& storage);

  /// The whole of a storage as a vector of the real `dtype`, with no gradient.
  Value contents(Storage& storage, DType dtype);

  /// Grows a storage until it holds the layout.
  void make_room(Storage& storage, const Layout& layout);

  /// What to launch so that memory holds the storage's current contents; nothing if its slot does.
  std::optional<Request> materialization(Storage& storage);

  Recording& recording;
  Guards& guards;
  Stager& stager;

 private:
  Value load_cells(Slot slot, const Size& bytes, DType dtype);
  Value reinterpret(Value flat, DType dtype);

  std::deque<Storage> storages_;
  std::deque<TensorState> tensors_;
};

inline Guards& Tensor::guards() const { return scope().guards; }

}  // namespace conformance::compiler::frontend
