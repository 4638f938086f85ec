#include "backends/compiler/interpreter/interpreter.h"

#include <algorithm>
#include <cmath>
#include <deque>
#include <numbers>
#include <numeric>

#include "backends/compiler/interpreter/elementwise.h"
#include "backends/compiler/interpreter/factorizations.h"
#include "backends/compiler/ir/builder.h"
#include "program/tensor.h"

namespace conformance::compiler {
namespace {

using Number = std::complex<double>;
using Numbers = std::vector<Scalar>;
using enum Primitive;

std::int64_t offset_of(const Shape& index, const Shape& strides) {
  return std::inner_product(index.begin(), index.end(), strides.begin(), std::int64_t{0});
}

/// Every element of every node.
class Evaluation {
 public:
  Evaluation(const Graph& graph, const Delegates& delegates, std::span<const void* const> inputs,
             std::span<const std::int64_t> symbols)
      : graph_(graph), inputs_(inputs), symbols_(symbols) {
    for (NodeId id = 0; id < graph.size(); ++id) {
      const Node& node = graph[id];
      sizes_.push_back(evaluate(node.type.sizes, symbols));
      strides_.push_back(contiguous_strides(sizes_.back()));
      values_.push_back(delegates.contains(id) ? delegated(node, *delegates.at(id))
                                               : defined(node));
    }
  }

  void write(const Output& output, void* memory) const {
    const DType dtype = graph_[output.node].type.dtype;
    const Shape strides = evaluate(output.strides, symbols_);
    const Numbers& values = values_[output.node];
    for (std::size_t position = 0; position < values.size(); ++position) {
      const std::int64_t offset = offset_of(unravel(position, sizes_[output.node]), strides);
      store(dtype, static_cast<std::byte*>(memory) + (offset * size_of(dtype)), values[position]);
    }
  }

 private:
  Numbers defined(const Node& node) const {
    if (is_factorization(node.primitive)) {
      Numbers values =
          factorized(node.primitive, values_[node.operands[0]], sizes_[node.operands[0]]);
      for (Scalar& value : values) value = round_to(node.type.dtype, value);
      return values;
    }
    Numbers values(element_count(sizes_.back()));
    for (std::size_t position = 0; position < values.size(); ++position) {
      values[position] = round_to(node.type.dtype, element(node, position));
    }
    if (node.primitive == Embed || node.primitive == Scatter || node.primitive == ScatterAdd) {
      overwrite(node, values);
    }
    return values;
  }

  Numbers delegated(const Node& node, const Executable& code) const {
    std::deque<Elements> operands;
    std::vector<std::span<std::byte>> inputs;
    for (const NodeId id : node.operands) {
      inputs.push_back(operands.emplace_back(graph_[id].type.dtype, values_[id]).bytes());
    }
    Numbers values(element_count(sizes_.back()));
    const DType dtype = node.type.dtype;
    std::vector<std::byte> result(values.size() * size_of(dtype));
    run_from_host(code, inputs, {result}, symbols_);
    for (std::size_t position = 0; position < values.size(); ++position) {
      values[position] = load(dtype, &result[position * size_of(dtype)]);
    }
    return values;
  }

  const Scalar& at(NodeId id, const Shape& index) const {
    return values_[id].at(offset_of(index, strides_[id]));
  }

  Scalar element(const Node& node, std::int64_t position) const {
    const auto same = [&](std::size_t operand) {
      return values_[node.operands[operand]][position];
    };
    switch (node.primitive) {
      case Constant: return node.get<Scalar>();
      case SizeOf: return node.get<Size>().evaluate(symbols_);
      case Convert:
      case Detach:
      case Surrogate:
      case Reshape:
      case Embed:
      case Scatter:
      case ScatterAdd: return same(0);
      case Complex: return Number(same(0).to_double(), same(1).to_double());
      case Real: return same(0).to_complex().real();
      case Imag: return same(0).to_complex().imag();
      case Select: return same(same(0).to_bool() ? 1 : 2);
      case Fma: return std::fma(same(0).to_double(), same(1).to_double(), same(2).to_double());
      default: break;
    }
    if (!is_elementwise(node.primitive)) return element(node, unravel(position, sizes_.back()));
    return apply_to(node.primitive, same(0), same(node.operands.size() - 1));
  }

  Scalar element(const Node& node, Shape index) const {
    if (node.primitive == Iota) return index[node.get<Axis>().index];
    if (node.primitive == Primitive::Input) {
      const int input = node.get<InputIndex>().index;
      const Shape strides = evaluate(graph_.inputs[input].strides, symbols_);
      const std::int64_t bytes = offset_of(index, strides) * size_of(node.type.dtype);
      return load(node.type.dtype, static_cast<const std::byte*>(inputs_[input]) + bytes);
    }
    NodeId source = node.operands[0];
    const Shape& from = sizes_[source];
    const int axis = std::holds_alternative<Axis>(node.attribute) ? node.get<Axis>().index : 0;
    switch (node.primitive) {
      case Permute: {
        const Shape shown = index;
        for (std::size_t each = 0; each < shown.size(); ++each) {
          index[node.get<Axes>()[each]] = shown[each];
        }
        break;
      }
      case Broadcast:
        for (std::size_t each = 0; each < index.size(); ++each) index[each] %= from[each];
        break;
      case Slice: move_into_window(node, index); break;
      case Flip: index[axis] = from[axis] - 1 - index[axis]; break;
      case Gather: index[axis] = at(node.operands[1], index).to_int(); break;
      case Concat:
        for (int next = 1; index[axis] >= sizes_[source][axis]; source = node.operands[next++]) {
          index[axis] -= sizes_[source][axis];
        }
        break;
      case Reduce:
      case Scan: return fold(node, index);
      case Argsort: return sorted_position(node, index);
      default: return dot_product(node, index);
    }
    return at(source, index);
  }

  void move_into_window(const Node& node, Shape& index) const {
    const auto& [axis, start, step] = node.get<Window>();
    index[axis] = start.evaluate(symbols_) + (index[axis] * step);
  }

  Scalar fold(const Node& node, Shape index) const {
    const auto& [combiner, axes, component] = node.get<Fold>();
    Shape extents;
    for (const int axis : axes) {
      extents.push_back(node.primitive == Scan ? index[axis] + 1 : sizes_[node.operands[0]][axis]);
    }
    constexpr std::array steps{Add, Mul, Max, Min};
    Scalar total = Scalar(combiner == Combiner::Sum ? 0 : 1).to(category_of(node.type.dtype));
    Number product = 1;
    for (std::int64_t term = 0; term < element_count(extents); ++term) {
      const Shape along = unravel(term, extents);
      for (std::size_t each = 0; each < axes.size(); ++each) index[axes[each]] = along[each];
      const Scalar& value = at(node.operands[0], index);
      if (combiner == Combiner::ComplexProduct) {
        product *= Number(value.to_double(), at(node.operands[1], index).to_double());
        total = component == 0 ? product.real() : product.imag();
      } else {
        total = term == 0 ? value : apply_to(steps[static_cast<int>(combiner)], total, value);
      }
    }
    return total;
  }

  Scalar dot_product(const Node& node, Shape index) const {
    const std::int64_t length = sizes_[node.operands[0]].back();
    const std::int64_t column = index.back();
    Number sum = 0;
    for (std::int64_t k = 0; k < length; ++k) {
      index.back() = k;
      Number factor;
      if (node.primitive == Matmul) {
        factor = at(node.operands[1], {index[0], k, column}).to_complex();
      } else {
        const double turn = node.get<Direction>() == Direction::Forward ? -2 : 2;
        factor = std::polar(1.0, turn * std::numbers::pi * (k * column % length) / length);
      }
      sum += at(node.operands[0], index).to_complex() * factor;
    }
    return sum;
  }

  Scalar sorted_position(const Node& node, Shape index) const {
    const std::int64_t rank = index.back();
    Shape order(sizes_.back().back());
    std::iota(order.begin(), order.end(), 0);
    const auto key = [&](std::int64_t position) {
      index.back() = position;
      const Scalar& value = at(node.operands[0], index);
      const bool is_nan = std::isnan(value.to_double());
      return std::tuple(is_nan, value.to_int(), is_nan ? 0 : value.to_double());
    };
    if (node.get<Direction>() == Direction::Forward) {
      std::ranges::stable_sort(order, std::less(), key);
    } else {
      std::ranges::stable_sort(order, std::greater(), key);
    }
    return order[rank];
  }

  void overwrite(const Node& node, Numbers& values) const {
    const NodeId source = node.operands.back();
    for (std::size_t position = 0; position < values_[source].size(); ++position) {
      Shape index = unravel(position, sizes_[source]);
      if (node.primitive == Embed) {
        move_into_window(node, index);
      } else {
        index[node.get<Axis>().index] = values_[node.operands[1]][position].to_int();
      }
      Scalar& place = values.at(offset_of(index, strides_.back()));
      const Scalar& value = values_[source][position];
      place = round_to(node.type.dtype,
                       node.primitive == ScatterAdd ? apply_to(Add, place, value) : value);
    }
  }

  const Graph& graph_;
  std::span<const void* const> inputs_;
  std::span<const std::int64_t> symbols_;
  std::vector<Shape> sizes_;
  std::vector<Shape> strides_;
  std::vector<Numbers> values_;
};

class Interpreter : public Executable {
 public:
  Interpreter(Graph graph, Delegates delegates)
      : graph_(std::move(graph)), delegates_(std::move(delegates)) {}

  void run(std::span<const void* const> inputs, std::span<void* const> outputs,
           std::span<const std::int64_t> symbols) const override {
    const Evaluation evaluation(graph_, delegates_, inputs, symbols);
    for (std::size_t index = 0; index < outputs.size(); ++index) {
      evaluation.write(graph_.outputs[index], outputs[index]);
    }
  }

 private:
  Graph graph_;
  Delegates delegates_;
};

}  // namespace

std::unique_ptr<Executable> interpreted(Graph graph, Delegates delegates) {
  return std::make_unique<Interpreter>(std::move(graph), std::move(delegates));
}

Graph graph_of_node(const Graph& graph, NodeId id) {
  Builder builder;
  Node node = graph[id];
  for (NodeId& operand : node.operands) {
    const Node& source = graph[operand];
    const Value input = builder.input(source.type);
    operand = (source.primitive == Constant ? builder.add(source) : input).id();
  }
  builder.output(builder.add(std::move(node)));
  return builder.finish();
}

}  // namespace conformance::compiler
