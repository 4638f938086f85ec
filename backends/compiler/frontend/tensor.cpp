#include "backends/compiler/frontend/tensor.h"

#include <algorithm>

#include <fmt/format.h>

#include "backends/compiler/ir/arithmetic.h"

namespace conformance::compiler::frontend {
namespace {

/// The dtype of the vector through which a tensor's storage is addressed. Not every byte is a Bool.
DType cell_dtype(DType dtype) { return dtype == DType::Bool ? DType::UInt8 : real_dtype(dtype); }

/// Values in row-major order, as cells.
Value to_cells(Value value) {
  if (!is_complex(value.dtype())) return convert(flatten(value), cell_dtype(value.dtype()));
  const Value column = reshape(value, {product(value.sizes()), 1});
  return flatten(concat({real(column), imag(column)}, 1));
}

Value from_cells(Value cells, const Type& type) {
  if (!is_complex(type.dtype)) return convert(reshape(cells, type.sizes), type.dtype);
  const Value pairs = reshape(cells, {product(type.sizes), 2});
  return reshape(make_complex(slice(pairs, {1, 0}, 1), slice(pairs, {1, 1}, 1)), type.sizes);
}

/// For each cell of a tensor, its position in the storage.
Value cell_positions(Builder& builder, Layout layout) {
  if (is_complex(layout.dtype)) {
    for (Size& stride : layout.strides) stride = stride * 2;
    layout.offset = layout.offset * 2;
    layout.sizes.emplace_back(2);
    layout.strides.emplace_back(1);
  }
  Value positions = builder.size_of(layout.sizes, layout.offset);
  for (int axis = 0; axis < layout.rank(); ++axis) {
    positions = positions + (builder.iota(layout.sizes, axis) *
                             builder.size_of(layout.sizes, layout.strides[axis]));
  }
  return flatten(positions);
}

Value read_strided(Value flat, const Layout& layout) {
  const Value cells = gather(flat, cell_positions(flat.builder(), layout), 0);
  return apply_bits(from_cells(cells, layout.type()), layout);
}

Value write_strided(Value flat, const Layout& layout, Value values) {
  return scatter(flat, cell_positions(flat.builder(), layout), to_cells(apply_bits(values, layout)),
                 0);
}

/// The storage's contents, with gradients leading to `base`. Elements that share a place share its
/// gradient equally, as in PyTorch's `as_strided`.
Value contents_through(Tensor base) {
  const Layout& layout = base.layout();
  const Value flat = base.scope().contents(*base->storage, cell_dtype(layout.dtype));
  if (!base.requires_grad()) return flat;
  const Value positions = cell_positions(flat.builder(), layout);
  const Value cells = to_cells(apply_bits(base.value(), layout));
  const Value sums = scatter_add(like(flat, 0), positions, cells, 0);
  if (!may_overlap_itself(base.guards(), layout)) return surrogate(flat, sums);
  const Value counts = scatter_add(like(flat, 0), positions, like(cells, 1), 0);
  return surrogate(flat, sums / maximum(counts, like(counts, 1)));
}

/// What `ancestor` shows once `view` shows `values`; null if a lens on the way cannot say.
Value lift(const TensorState* view, Value values, const TensorState* ancestor) {
  for (; view != ancestor; view = view->parent) {
    if (!view->lens.put) return {};
    values = view->lens.put(Tensor(*view->parent).value(), values);
  }
  return values;
}

}  // namespace

std::optional<HistoryId> Tensor::history() const {
  if (state_ == state_->base) return state_->history;
  if (state_->history && state_->version == state_->storage->version) return state_->history;
  return Tensor(*state_->parent).history();
}

Value Tensor::value() const {
  TensorState& self = *state_;
  if (self.value && self.version == self.storage->version) return self.value;
  const bool is_base = self.base == state_;
  Value data;
  if (self.lens.get) {
    data = self.lens.get(Tensor(*self.parent).value());
  } else if (is_base) {
    data = read_strided(scope().contents(*self.storage, cell_dtype(dtype())), layout());
  } else {
    const bool as_made = self.version == self.storage->version;
    data = read_strided(contents_through(Tensor(as_made ? *self.parent : *self.base)), layout());
  }
  // A write through another base changes this one's data, but not where its gradient goes.
  if (is_base) data = self.history ? surrogate(data, self.value) : detach(data);
  if (!is_base) self.history.reset();
  self.version = self.storage->version;
  return self.value = data;
}

void Tensor::assign(Value values, bool recorded) const {
  Storage& storage = *state_->storage;
  TensorState& base = *state_->base;
  TensorState& root = *storage.roots.front();

  Value for_gradient = base.value;
  if (recorded) {
    for_gradient = lift(state_, values, &base);
    if (!for_gradient) {
      for_gradient = read_strided(write_strided(contents_through(Tensor(base)), layout(), values),
                                  base.layout);
    }
  }

  const bool root_suffices =
      !storage.flat && storage.roots.size() == 1 && !may_overlap_itself(guards(), root.layout);
  const Value whole = root_suffices ? lift(state_, values, &root) : Value();
  if (!whole) {
    const Value before = scope().contents(storage, cell_dtype(dtype()));
    storage.flat = detach(write_strided(before, layout(), values));
  }
  ++storage.version;

  base.value = for_gradient;
  if (whole) {
    const bool has_gradient = recorded && &root == &base;
    root.value = has_gradient ? whole : root.history ? surrogate(whole, root.value) : detach(whole);
    root.version = storage.version;
  }
}

Tensor Tensor::view(Layout layout, Lens lens) const {
  return scope().add({.layout = std::move(layout),
                      .storage = state_->storage,
                      .parent = state_,
                      .lens = std::move(lens),
                      .base = state_->base,
                      .version = state_->storage->version,
                      .split_at = state_->split_at,
                      .is_inference = state_->is_inference});
}

Tensor Tensor::detached() const {
  return scope().add({.layout = layout(),
                      .storage = state_->storage,
                      .parent = state_,
                      .lens = {std::identity(), [](Value, Value part) { return part; }},
                      .is_inference = state_->is_inference});
}

Tensor Tensor::reinterpreted(Layout layout) const {
  return scope().add({.layout = std::move(layout),
                      .storage = state_->storage,
                      .is_inference = state_->is_inference});
}

Tensor Scope::add(TensorState state) {
  guards.admit(state.layout.sizes);
  TensorState& added = tensors_.emplace_back(std::move(state));
  added.scope = this;
  if (added.base == nullptr) added.base = &added;
  if (added.storage == nullptr) added.storage = &storages_.emplace_back();
  if (added.parent == nullptr) added.storage->roots.push_back(&added);
  return Tensor(added);
}

Tensor Scope::make(Value value, Sizes strides) {
  return add({.layout = {value.dtype(), value.sizes(), std::move(strides)}, .value = value});
}

Tensor Scope::make(const Number& number) {
  const Tensor tensor = make(stager.load(number));
  tensor->number = number;
  return tensor;
}

Tensor Scope::load(Slot slot, const Layout& layout, Tensor neighbour) {
  const Tensor tensor = add({.layout = layout,
                             .storage = neighbour ? neighbour->storage : nullptr,
                             .value = stager.load(slot, layout)});
  if (!neighbour) tensor->storage->slot = slot;
  return tensor;
}

Size Scope::byte_size(const Storage& storage) {
  if (storage.has_grown) {
    return storage.flat.sizes()[0] * static_cast<std::int64_t>(size_of(storage.flat.dtype()));
  }
  if (!storage.slot) {
    const Layout& layout = storage.roots.front()->layout;
    return extent(layout) * static_cast<std::int64_t>(size_of(layout.dtype));
  }
  const Slot slot = *storage.slot;
  const std::size_t bytes = recording.frame().array(slot).memory->size();
  recording.append({ActionKind::Guard, fmt::format("${} is in {} bytes", slot, bytes),
                    [=](Frame& frame) { return frame.array(slot).memory->size() == bytes; }});
  return static_cast<std::int64_t>(bytes);
}

/// Memory is padded, which completes a last element that the bytes only begin.
Value Scope::load_cells(Slot slot, const Size& bytes, DType dtype) {
  const auto width = static_cast<std::int64_t>(size_of(dtype));
  const std::optional<Size> exact = bytes.divided_by(width);
  const Layout layout{dtype, {exact ? *exact : (guards.fix(bytes) / width) + 1}, {1}};
  return stager.load(stager.view(slot, layout), layout);
}

/// No primitive changes the type of bits, so they go through memory.
Value Scope::reinterpret(Value flat, DType dtype) {
  if (flat.dtype() == dtype) return flat;
  const Size bytes = flat.sizes()[0] * static_cast<std::int64_t>(size_of(flat.dtype()));
  return load_cells(stager.launch({{flat, {1}}}), bytes, dtype);
}

Value Scope::contents(Storage& storage, DType dtype) {
  if (storage.flat) return reinterpret(storage.flat, dtype);
  if (storage.slot && storage.version == 0)
    return load_cells(*storage.slot, byte_size(storage), dtype);
  const TensorState& root = *storage.roots.front();
  const DType cell = cell_dtype(root.layout.dtype);
  if (!storage.slot && is_dense(guards, root.layout)) {
    Axes order = stride_order(guards, root.layout);
    std::ranges::reverse(order);
    return reinterpret(detach(to_cells(permute(root.value, order))), dtype);
  }
  const Size bytes = byte_size(storage);
  const Value background =
      storage.slot
          ? load_cells(*storage.slot, bytes, cell)
          : stager.builder().constant(
                {cell, {guards.divide(bytes, static_cast<std::int64_t>(size_of(cell)))}}, 0);
  return reinterpret(detach(write_strided(background, root.layout, root.value)), dtype);
}

void Scope::make_room(Storage& storage, const Layout& layout) {
  const DType cell = cell_dtype(layout.dtype);
  storage.flat = contents(storage, cell);
  const Size needed = extent(layout) * (is_complex(layout.dtype) ? 2 : 1);
  const Size present = storage.flat.sizes()[0];
  if (!guards.less(present, needed)) return;
  const Size added = guards.fix(needed - present);
  storage.flat = concat({storage.flat, stager.builder().constant({cell, {added}}, 0)}, 0);
  storage.has_grown = true;
}

std::optional<Request> Scope::materialization(Storage& storage) {
  if (storage.flat) return Request{storage.flat, {1}};
  const TensorState& root = *storage.roots.front();
  if (!storage.slot) return Request{root.value, root.layout.strides};
  if (storage.version == 0) return std::nullopt;
  return Request{contents(storage, cell_dtype(root.layout.dtype)), {1}};
}

}  // namespace conformance::compiler::frontend
