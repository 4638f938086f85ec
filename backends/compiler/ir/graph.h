#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "backends/compiler/ir/primitive.h"
#include "backends/compiler/ir/size.h"
#include "program/dtype.h"
#include "program/scalar.h"

namespace conformance::compiler {

/// A value has a dtype and sizes, but no layout: only a graph's inputs and outputs are in memory.
struct Type {
  DType dtype = DType::Float32;
  Sizes sizes;

  int rank() const { return static_cast<int>(sizes.size()); }
  friend bool operator==(const Type&, const Type&) = default;
};

/// Whether `dtype` is made of 16-bit floats, which are stored but never computed with.
constexpr bool is_half_width(DType dtype) {
  return is_inexact(dtype) && size_of(real_dtype(dtype)) == 2;
}

/// The dtype in which arithmetic on `dtype` is done.
constexpr DType arithmetic_dtype(DType dtype) {
  if (!is_half_width(dtype)) return dtype;
  return is_complex(dtype) ? DType::Complex64 : DType::Float32;
}

using Axes = std::vector<int>;

struct InputIndex {
  int index = 0;

  friend bool operator==(const InputIndex&, const InputIndex&) = default;
};

struct Axis {
  int index = 0;

  friend bool operator==(const Axis&, const Axis&) = default;
};

/// Evenly spaced positions along one axis. `step` is positive.
struct Window {
  int axis = 0;
  Size start;
  std::int64_t step = 1;

  friend bool operator==(const Window&, const Window&) = default;
};

/// A fold carries one value per operand, and its node is the one at `component`. Nodes that differ
/// only in that can share a loop. `axes` is sorted and not empty.
struct Fold {
  Combiner combiner = Combiner::Sum;
  Axes axes;
  int component = 0;

  friend bool operator==(const Fold&, const Fold&) = default;
};

/// An `Fft` as the CPU runs it: along any axis, from an operand that may be real and is padded with
/// zeros to the result's length. A real result is the real part. Only its first `kept` positions
/// along the axis are computed.
struct Transform {
  Direction direction = Direction::Forward;
  int axis = 0;
  Size kept;

  friend bool operator==(const Transform&, const Transform&) = default;
};

/// Each primitive's comment names the alternative that it takes.
using Attribute = std::variant<std::monostate, InputIndex, Scalar, Size, Axis, Axes, Window, Fold,
                               Direction, Transform>;

/// A position in `Graph::nodes`.
using NodeId = int;

/// One pure operation, which has one result.
struct Node {
  Primitive primitive = Primitive::Constant;
  Type type;
  std::vector<NodeId> operands;
  Attribute attribute;

  template <typename T>
  const T& get() const {
    return std::get<T>(attribute);
  }

  friend bool operator==(const Node&, const Node&) = default;
};

/// Memory that a graph reads. Strides count elements; they may be zero or overlap.
struct Input {
  Type type;
  Sizes strides;

  friend bool operator==(const Input&, const Input&) = default;
};

/// Memory that a graph fills. It overlaps neither itself, another output nor an input.
struct Output {
  NodeId node = 0;
  Sizes strides;

  friend bool operator==(const Output&, const Output&) = default;
};

/// A pure function of tensors. A node's operands come before it.
struct Graph {
  std::vector<Input> inputs;
  std::vector<Node> nodes;
  std::vector<Output> outputs;

  const Node& operator[](NodeId id) const { return nodes[id]; }
  NodeId size() const { return static_cast<NodeId>(nodes.size()); }

  friend bool operator==(const Graph&, const Graph&) = default;
};

/// As in `float32[3, s0]`.
std::string format_as(const Type& type);

/// The graph as text, one node a line.
std::string format_as(const Graph& graph);

}  // namespace conformance::compiler
