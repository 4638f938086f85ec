#include "backends/compiler/ir/builder.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "program/elements.h"

namespace conformance::compiler {
namespace {

std::size_t hash_of(const Node& node) {
  std::size_t hash = static_cast<std::size_t>(node.primitive);
  const auto mix = [&](std::size_t word) { hash = (std::rotl(hash, 23) ^ word) * 0x100000001b3; };
  mix(static_cast<std::size_t>(node.type.dtype));
  for (const Size& size : node.type.sizes) mix(size.constant());
  for (const NodeId operand : node.operands) mix(operand);
  if (const auto* input = std::get_if<InputIndex>(&node.attribute)) mix(input->index);
  if (const auto* scalar = std::get_if<Scalar>(&node.attribute)) {
    mix(std::bit_cast<std::uint64_t>(scalar->to_double()));
  }
  return hash;
}

DType result_dtype(Primitive primitive, const Values& operands) {
  const DType dtype = operands.back().dtype();
  if (is_comparison(primitive)) return DType::Bool;
  if (primitive == Primitive::Complex) return complex_dtype(dtype);
  if (primitive == Primitive::Abs || primitive == Primitive::Real || primitive == Primitive::Imag) {
    return real_dtype(dtype);
  }
  return dtype;
}

Value resized(Primitive primitive, const Values& operands, Sizes sizes, Attribute attribute = {}) {
  const Value first = operands.front();
  return first.builder().add(primitive, {first.dtype(), std::move(sizes)}, operands,
                             std::move(attribute));
}

}  // namespace

Value Builder::add(Node node) {
  const auto width = [](const Node& of) { return conformance::size_of(real_dtype(of.type.dtype)); };
  if (keeps_roundings_apart && node.primitive == Primitive::Convert &&
      is_inexact(node.type.dtype) && width(node) < width(nodes_[node.operands[0]])) {
    nodes_.push_back(std::move(node));
    return {*this, size() - 1};
  }
  const std::size_t hash = hash_of(node);
  for (auto [entry, end] = by_hash_.equal_range(hash); entry != end; ++entry) {
    if (nodes_[entry->second] == node) return {*this, entry->second};
  }
  by_hash_.emplace(hash, size());
  nodes_.push_back(std::move(node));
  return {*this, size() - 1};
}

Value Builder::add(Primitive primitive, Type type, const Values& operands, Attribute attribute) {
  Node node{primitive, std::move(type), {}, std::move(attribute)};
  node.operands.reserve(operands.size());
  for (const Value operand : operands) node.operands.push_back(operand.id());
  return add(std::move(node));
}

Value Builder::input(Type type, Sizes strides) {
  const InputIndex index{static_cast<int>(inputs_.size())};
  inputs_.push_back({type, std::move(strides)});
  return add(Primitive::Input, std::move(type), {}, index);
}

Value Builder::constant(Type type, const Scalar& value) {
  const Scalar exact = round_to(type.dtype, value);
  return add(Primitive::Constant, std::move(type), {}, exact);
}

Value Builder::iota(Sizes sizes, int axis) {
  return add(Primitive::Iota, {DType::Int64, std::move(sizes)}, {}, Axis{axis});
}

Value Builder::size_of(Sizes sizes, const Size& size) {
  Type type{DType::Int64, std::move(sizes)};
  if (size.is_constant()) return constant(std::move(type), size.constant());
  return add(Primitive::SizeOf, std::move(type), {}, size);
}

Graph Builder::finish() const {
  std::vector<bool> needed(nodes_.size());
  for (const Output& output : outputs_) needed[output.node] = true;
  for (NodeId id = size(); id-- > 0;) {
    if (!needed[id]) continue;
    for (const NodeId operand : nodes_[id].operands) needed[operand] = true;
  }

  Graph graph{inputs_, {}, outputs_};
  std::vector<NodeId> renamed(nodes_.size());
  for (NodeId id = 0; id < size(); ++id) {
    if (!needed[id]) continue;
    renamed[id] = graph.size();
    graph.nodes.push_back(nodes_[id]);
    for (NodeId& operand : graph.nodes.back().operands) operand = renamed[operand];
  }
  for (Output& output : graph.outputs) output.node = renamed[output.node];
  return graph;
}

Axes inverse(const Axes& axes) {
  Axes undone(axes.size());
  for (int position = 0; position < std::ssize(axes); ++position) undone[axes[position]] = position;
  return undone;
}

Axes all_axes(int rank) {
  Axes axes(rank);
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

Value like(Value model, const Scalar& value) {
  return model.builder().constant(model.type(), value);
}

Value apply(Primitive primitive, const Values& operands) {
  const Value last = operands.back();
  return last.builder().add(primitive, {result_dtype(primitive, operands), last.sizes()}, operands);
}

Value convert(Value value, DType dtype) {
  if (value.dtype() == dtype) return value;
  return value.builder().add(Primitive::Convert, {dtype, value.sizes()}, {value});
}

Value reshape(Value value, Sizes sizes) {
  if (value.sizes() == sizes) return value;
  return resized(Primitive::Reshape, {value}, std::move(sizes));
}

Value flatten(Value value) { return reshape(value, {product(value.sizes())}); }

Value permute(Value value, const Axes& axes) {
  if (std::ranges::is_sorted(axes)) return value;
  Sizes sizes;
  for (const int axis : axes) sizes.push_back(value.sizes()[axis]);
  return resized(Primitive::Permute, {value}, std::move(sizes), axes);
}

Value transpose(Value value, int first, int second) {
  Axes axes = all_axes(value.rank());
  std::swap(axes[first], axes[second]);
  return permute(value, axes);
}

Value broadcast(Value value, const Sizes& sizes) {
  if (value.sizes() == sizes) return value;
  Sizes aligned = value.sizes();
  aligned.insert(aligned.begin(), sizes.size() - aligned.size(), 1);
  if (aligned == sizes) return reshape(value, sizes);
  return resized(Primitive::Broadcast, {reshape(value, aligned)}, sizes);
}

Value slice(Value value, const Window& window, const Size& length) {
  if (value.sizes()[window.axis] == length) return value;
  Sizes sizes = value.sizes();
  sizes[window.axis] = length;
  return resized(Primitive::Slice, {value}, std::move(sizes), window);
}

Value embed(Value base, Value part, const Window& window) {
  if (base.sizes() == part.sizes()) return part;
  return resized(Primitive::Embed, {base, part}, base.sizes(), window);
}

Value flip(Value value, int axis) {
  return resized(Primitive::Flip, {value}, value.sizes(), Axis{axis});
}

Value concat(const Values& parts, int axis) {
  if (parts.size() == 1) return parts.front();
  Sizes sizes = parts.front().sizes();
  sizes[axis] = 0;
  for (const Value part : parts) sizes[axis] = sizes[axis] + part.sizes()[axis];
  return resized(Primitive::Concat, parts, std::move(sizes), Axis{axis});
}

Value gather(Value values, Value indices, int axis) {
  return resized(Primitive::Gather, {values, indices}, indices.sizes(), Axis{axis});
}

Value scatter(Value base, Value indices, Value source, int axis) {
  return resized(Primitive::Scatter, {base, indices, source}, base.sizes(), Axis{axis});
}

Value scatter_add(Value base, Value indices, Value source, int axis) {
  return resized(Primitive::ScatterAdd, {base, indices, source}, base.sizes(), Axis{axis});
}

Value reduce(Combiner combiner, Value value, Axes axes) {
  if (axes.empty()) return value;
  std::ranges::sort(axes);
  Sizes sizes = value.sizes();
  for (const int axis : axes) sizes[axis] = 1;
  return resized(Primitive::Reduce, {value}, std::move(sizes), Fold{combiner, std::move(axes)});
}

Value scan(Combiner combiner, Value value, int axis) {
  return resized(Primitive::Scan, {value}, value.sizes(), Fold{combiner, {axis}});
}

Value matmul(Value left, Value right) {
  return resized(Primitive::Matmul, {left, right},
                 {left.sizes()[0], left.sizes()[1], right.sizes()[2]});
}

Value fft(Value value, Direction direction) {
  return resized(Primitive::Fft, {value}, value.sizes(), direction);
}

Value argsort(Value value, Direction direction) {
  return value.builder().add(Primitive::Argsort, {DType::Int64, value.sizes()}, {value}, direction);
}

Value factorize(Primitive primitive, Value matrices) {
  Sizes sizes = matrices.sizes();
  if (primitive == Primitive::Substitute) sizes[2] = sizes[2] - sizes[1];
  return resized(primitive, {matrices}, std::move(sizes));
}

}  // namespace conformance::compiler
