#pragma once

#include <cstddef>
#include <deque>
#include <unordered_map>
#include <vector>

#include "backends/compiler/ir/graph.h"

namespace conformance::compiler {

class Builder;

/// A node of a graph that is being built. The functions below make new nodes in the same graph, so
/// a formula reads as it does on paper.
class Value {
 public:
  Value() = default;
  Value(Builder& builder, NodeId id) : builder_(&builder), id_(id) {}

  explicit operator bool() const { return builder_ != nullptr; }
  Builder& builder() const { return *builder_; }
  NodeId id() const { return id_; }
  const Node& node() const;
  Primitive primitive() const { return node().primitive; }
  Value operand(std::size_t index) const { return {*builder_, node().operands[index]}; }
  const Type& type() const { return node().type; }
  DType dtype() const { return type().dtype; }
  const Sizes& sizes() const { return type().sizes; }
  int rank() const { return type().rank(); }

  /// Whether the two are one node. `equal` compares elements.
  friend bool operator==(const Value&, const Value&) = default;

 private:
  Builder* builder_ = nullptr;
  NodeId id_ = 0;
};

using Values = std::vector<Value>;

/// Makes a graph. A node that already exists is shared, so no graph has common subexpressions.
class Builder {
 public:
  Builder() = default;
  /// Starts with inputs that have no node yet.
  explicit Builder(std::vector<Input> inputs) : inputs_(std::move(inputs)) {}
  Builder(const Builder&) = delete;
  Builder& operator=(const Builder&) = delete;

  Value add(Node node);
  Value add(Primitive primitive, Type type, const Values& operands, Attribute attribute = {});

  Value input(Type type, Sizes strides);
  /// A row-major input.
  Value input(const Type& type) { return input(type, row_major_strides(type.sizes)); }
  /// `value` is rounded or wrapped to the dtype.
  Value constant(Type type, const Scalar& value);
  Value iota(Sizes sizes, int axis);
  Value size_of(Sizes sizes, const Size& size);

  void output(Value value, Sizes strides) { outputs_.push_back({value.id(), std::move(strides)}); }
  void output(Value value) { output(value, row_major_strides(value.sizes())); }

  /// References stay valid while nodes are added.
  const Node& operator[](NodeId id) const { return nodes_[id]; }
  NodeId size() const { return static_cast<NodeId>(nodes_.size()); }

  /// The graph of the nodes that the outputs need. Every input keeps its index.
  Graph finish() const;

  /// For a graph that is yet to be differentiated: gradients that met at a shared conversion to a
  /// narrower dtype would be added in that dtype. A later pass shares them.
  bool keeps_roundings_apart = false;

 private:
  std::vector<Input> inputs_;
  std::deque<Node> nodes_;
  std::vector<Output> outputs_;
  std::unordered_multimap<std::size_t, NodeId> by_hash_;
};

inline const Node& Value::node() const { return (*builder_)[id_]; }

/// The permutation that undoes `axes`.
Axes inverse(const Axes& axes);
/// 0, 1, ... up to `rank`.
Axes all_axes(int rank);

/// A constant of the same type as `model`.
Value like(Value model, const Scalar& value);

/// Any elementwise primitive but `Convert`.
Value apply(Primitive primitive, const Values& operands);

/// From complex to real it keeps the real part, and to Bool it looks at both.
Value convert(Value value, DType dtype);

Value reshape(Value value, Sizes sizes);
/// A vector of the elements in row-major order.
Value flatten(Value value);
Value permute(Value value, const Axes& axes);
Value transpose(Value value, int first, int second);
/// Adds leading axes as needed.
Value broadcast(Value value, const Sizes& sizes);
Value slice(Value value, const Window& window, const Size& length);
Value embed(Value base, Value part, const Window& window);
Value flip(Value value, int axis);
Value concat(const Values& parts, int axis);
Value gather(Value values, Value indices, int axis);
Value scatter(Value base, Value indices, Value source, int axis);
Value scatter_add(Value base, Value indices, Value source, int axis);

/// With no axes it is `value`.
Value reduce(Combiner combiner, Value value, Axes axes);
Value scan(Combiner combiner, Value value, int axis);
Value matmul(Value left, Value right);
Value fft(Value value, Direction direction);
Value argsort(Value value, Direction direction);
Value factorize(Primitive primitive, Value matrices);

}  // namespace conformance::compiler
