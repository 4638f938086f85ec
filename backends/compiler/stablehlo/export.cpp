#include "backends/compiler/stablehlo/export.h"

#include <algorithm>
#include <numeric>
#include <ranges>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "backends/compiler/errors.h"
#include "backends/compiler/ir/identity.h"
#include "backends/compiler/stablehlo/elementwise.h"

namespace conformance::compiler::stablehlo {
namespace {

using enum Primitive;

class Exporter {
 public:
  Exporter(const Graph& graph, std::span<const std::int64_t> symbols) : symbols_(symbols) {
    for (const compiler::Input& input : graph.inputs) {
      parameters_.push_back(typed(input.type));
      parameters_.back().name = fmt::format("%arg{}", parameters_.size() - 1);
    }
    Values values;
    for (const Node& node : graph.nodes) {
      Values operands(node.operands.size());
      std::ranges::transform(node.operands, operands.begin(),
                             [&](NodeId id) { return values[id]; });
      values.push_back(write(node, operands, typed(node.type)));
    }
    for (const Output& output : graph.outputs) results_.push_back(values[output.node]);
  }

  std::string module() const { return writer_.module(parameters_, results_); }

 private:
  Value typed(const Type& type) const { return {"", type.dtype, evaluate(type.sizes, symbols_)}; }

  Value write(const Node& node, const Values& operands, const Value& result) {
    if (element_count(result.sizes) == 0) return writer_.constant(result, 0);
    const auto axis = [&] { return node.get<Axis>().index; };
    const auto with = [&](const char* op, const char* key, const Shape& numbers) {
      return writer_.emit(op, operands, result, fmt::format("{} = {}", key, array_of(numbers)));
    };
    switch (node.primitive) {
      case Primitive::Input: return parameters_[node.get<InputIndex>().index];
      case Constant: return writer_.constant(result, node.get<Scalar>());
      case Iota: return writer_.iota(result.sizes, axis());
      case SizeOf: return writer_.constant(result, node.get<Size>().evaluate(symbols_));
      case Reshape: return writer_.reshape(operands[0], result.sizes);
      case Permute:
        return with("transpose", "permutation", {node.get<Axes>().begin(), node.get<Axes>().end()});
      case Broadcast: {
        Shape axes(result.sizes.size());
        std::iota(axes.begin(), axes.end(), 0);
        return with("broadcast_in_dim", "broadcast_dimensions", axes);
      }
      case Slice: return slice(operands[0], node.get<Window>(), result);
      case Embed: return embed(operands[0], operands[1], node.get<Window>());
      case Flip: return with("reverse", "dimensions", {axis()});
      case Concat:
        return writer_.emit("concatenate", operands, result,
                            fmt::format("dimension = {} : i64", axis()));
      case Gather: return gather(operands[0], operands[1], axis());
      case Scatter:
      case ScatterAdd: return scatter(operands, axis(), node.primitive == ScatterAdd);
      case Reduce:
      case Scan: return fold(operands[0], node.get<Fold>(), result, node.primitive == Scan);
      case Matmul:
        return writer_.emit("dot_general", operands, result,
                            "dot_dimension_numbers = #stablehlo.dot<lhs_batching_dimensions = [0], "
                            "rhs_batching_dimensions = [0], lhs_contracting_dimensions = [2], "
                            "rhs_contracting_dimensions = [1]>");
      case Fft: return fft(operands[0], node.get<Direction>());
      case Argsort: return argsort(operands[0], node.get<Direction>());
      case Eliminate:
      case Substitute:
      case Cholesky: throw Unsupported("a large factorization is not exported to StableHLO");
      default: return write_elementwise(writer_, node.primitive, operands, result);
    }
  }

  Value slice(const Value& whole, const Window& window, const Value& result) {
    Shape starts(whole.sizes.size(), 0);
    Shape limits = whole.sizes;
    Shape steps(whole.sizes.size(), 1);
    starts[window.axis] = window.start.evaluate(symbols_);
    limits[window.axis] = starts[window.axis] + ((result.sizes[window.axis] - 1) * window.step) + 1;
    steps[window.axis] = window.step;
    return writer_.emit("slice", {whole}, result,
                        fmt::format("start_indices = {}, limit_indices = {}, strides = {}",
                                    array_of(starts), array_of(limits), array_of(steps)));
  }

  Value embed(const Value& base, const Value& part, const Window& window) {
    if (element_count(part.sizes) == 0) return base;
    Shape low(base.sizes.size(), 0);
    Shape high = low;
    Shape between = low;
    const int axis = window.axis;
    low[axis] = window.start.evaluate(symbols_);
    high[axis] = base.sizes[axis] - low[axis] - ((part.sizes[axis] - 1) * window.step) - 1;
    between[axis] = window.step - 1;
    const auto padded = [&](const Value& value) {
      return writer_.emit(
          "pad", {value, writer_.constant({"", value.dtype}, 0)}, base.as(value.dtype),
          fmt::format("edge_padding_low = {}, edge_padding_high = {}, interior_padding = {}",
                      array_of(low), array_of(high), array_of(between)));
    };
    return writer_.emit("select",
                        {padded(writer_.constant(part.as(DType::Bool), true)), padded(part), base});
  }

  /// The attributes that make an index address `axis`, and every other axis a batch.
  static std::string batched(std::size_t rank, int axis, std::string_view pattern) {
    Shape others(rank);
    std::iota(others.begin(), others.end(), 0);
    others.erase(others.begin() + axis);
    return fmt::format(fmt::runtime(pattern), axis, others, rank);
  }

  Value gather(const Value& values, const Value& indices, int axis) {
    const std::size_t rank = values.sizes.size();
    return writer_.emit(
        "gather", {values, indices}, indices.as(values.dtype),
        batched(rank, axis,
                "dimension_numbers = #stablehlo.gather<collapsed_slice_dims = [{0}], "
                "operand_batching_dims = {1}, start_indices_batching_dims = {1}, "
                "start_index_map = [{0}], index_vector_dim = {2}>, slice_sizes = ") +
            array_of(Shape(rank, 1)));
  }

  Value scatter(const Values& operands, int axis, bool adds) {
    if (element_count(operands[1].sizes) == 0) return operands[0];
    return writer_.emit(
        "scatter", operands, {operands[0]},
        batched(operands[0].sizes.size(), axis,
                "scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [{0}], "
                "input_batching_dims = {1}, scatter_indices_batching_dims = {1}, "
                "scatter_dims_to_operand_dims = [{0}], index_vector_dim = {2}>"),
        [&](const Values& pair) { return adds ? writer_.emit("add", pair) : pair[1]; });
  }

  Value fold(const Value& terms, const Fold& fold, const Value& result, bool is_scan) {
    constexpr std::array operations{"add", "multiply", "maximum", "minimum"};
    const auto combine = [&](const Values& pair) {
      return writer_.emit(operations.at(static_cast<std::size_t>(fold.combiner)), pair);
    };
    const Values operands{
        terms, writer_.constant({"", terms.dtype}, identity_of(fold.combiner, terms.dtype))};
    if (is_scan) {
      Shape window(terms.sizes.size(), 1);
      std::vector<Shape> padding(terms.sizes.size(), {0, 0});
      window[fold.axes[0]] = terms.sizes[fold.axes[0]];
      padding[fold.axes[0]][0] = window[fold.axes[0]] - 1;
      return writer_.emit(
          "reduce_window", operands, {result},
          fmt::format("window_dimensions = {}, padding = dense<{}> : tensor<{}x2xi64>",
                      array_of(window), padding, padding.size()),
          combine);
    }
    Value reduced = result;
    for (const int axis : std::views::reverse(fold.axes)) {
      reduced.sizes.erase(reduced.sizes.begin() + axis);
    }
    const std::string axes = "dimensions = " + array_of({fold.axes.begin(), fold.axes.end()});
    return writer_.reshape(writer_.emit("reduce", operands, {reduced}, axes, combine),
                           result.sizes);
  }

  /// StableHLO's inverse is scaled, so the backward direction conjugates around the forward one.
  Value fft(const Value& signal, Direction direction) {
    const auto turned = [&](const Value& z) {
      return direction == Direction::Forward ? z : write_elementwise(writer_, Conj, {z}, z);
    };
    return turned(writer_.emit(
        "fft", {turned(signal)}, signal,
        "fft_type = #stablehlo<fft_type FFT>, fft_length = " + array_of({signal.sizes.back()})));
  }

  Value argsort(const Value& keys, Direction direction) {
    const std::size_t axis = keys.sizes.size() - 1;
    const Values operands{keys, writer_.iota(keys.sizes, axis)};
    const auto before = [&](const Values& arguments) {
      const Value& less = arguments[direction == Direction::Forward ? 0 : 1];
      const Value& more = arguments[direction == Direction::Forward ? 1 : 0];
      const Value only_more_is_nan = writer_.emit(
          "and", {writer_.compare("EQ", less, less), writer_.compare("NE", more, more)});
      return writer_.emit("or", {writer_.compare("LT", less, more), only_more_is_nan});
    };
    return writer_.emit("sort", operands, operands,
                        fmt::format("dimension = {} : i64, is_stable = true", axis), before);
  }

  std::span<const std::int64_t> symbols_;
  Writer writer_;
  Values parameters_;
  Values results_;
};

}  // namespace

std::string export_module(const Graph& graph, std::span<const std::int64_t> symbols) {
  return Exporter(graph, symbols).module();
}

}  // namespace conformance::compiler::stablehlo
