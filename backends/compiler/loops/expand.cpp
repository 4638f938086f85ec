#include "backends/compiler/loops/expand.h"

#include <algorithm>
#include <numbers>

#include "backends/compiler/ir/arithmetic.h"
#include "backends/compiler/loops/plan.h"
#include "backends/compiler/loops/reindex.h"
#include "backends/compiler/loops/sizes.h"

namespace conformance::compiler::loops {
namespace {

/// Up to this, a fused loop beats a library call.
constexpr std::int64_t largest_fused_product = 16 * 16 * 16;

struct Parts {
  Value real;
  Value imag;
};

Parts parts_of(Value z) {
  if (z.primitive() == Primitive::Complex) return {z.operand(0), z.operand(1)};
  if (z.primitive() == Primitive::Constant) {
    const std::complex<double> value = z.node().get<Scalar>().to_complex();
    const Type type{real_dtype(z.dtype()), z.sizes()};
    return {z.builder().constant(type, value.real()), z.builder().constant(type, value.imag())};
  }
  return {real(z), imag(z)};
}

Value from_parts(Value value) {
  if (!is_complex(value.dtype())) return value;
  const auto [real, imag] = parts_of(value);
  return make_complex(real, imag);
}

Value expand_fold(Primitive primitive, Combiner combiner, Value value, const Axes& axes) {
  if (count_over(value.sizes(), axes) == 1) return value;
  return primitive == Primitive::Scan ? scan(combiner, value, axes.front())
                                      : reduce(combiner, value, axes);
}

Value sum(Value value, int axis) {
  return expand_fold(Primitive::Reduce, Combiner::Sum, value, {axis});
}

/// Sums the complex products `x * y` along an axis.
Value sum_of_products(const Parts& x, const Parts& y, int axis, const Sizes& sizes) {
  return make_complex(reshape(sum((x.real * y.real) - (x.imag * y.imag), axis), sizes),
                      reshape(sum((x.real * y.imag) + (x.imag * y.real), axis), sizes));
}

bool is_computed(Value value) {
  value = is_complex(value.dtype()) ? parts_of(value).real : value;
  while (is_reindexing(value.primitive())) value = value.operand(0);
  return is_elementwise(value.primitive());
}

bool is_transposed(Value matrices) {
  return matrices.primitive() == Primitive::Permute && matrices.node().get<Axes>().back() != 2;
}

Value expand_matmul(const Type& type, Value left, Value right) {
  const Size& batches = type.sizes[0];
  const Size& rows = type.sizes[1];
  const Size& depth = left.sizes()[2];
  const Size& columns = type.sizes[2];
  if (depth == 0) return left.builder().constant(type, 0);
  // A matrix that meets one vector is read once, so one that is computed need never be stored.
  const bool is_fused = is_at_most(rows * depth * columns, largest_fused_product) || depth == 1 ||
                        rows * columns == 1 || (rows == 1 && is_computed(right)) ||
                        (columns == 1 && is_computed(left));
  if (!is_fused) return matmul(from_parts(left), from_parts(right));

  // The terms of a transposed factor stay in the order in which it was computed.
  const Value first_part = is_complex(type.dtype) ? parts_of(right).real : right;
  const int axis = rows == 1 && is_transposed(first_part) ? 3 : 2;
  const auto spread = [&](Value x, const Sizes& sizes) {
    return transpose(broadcast(reshape(x, sizes), {batches, rows, depth, columns}), 2, axis);
  };
  const auto spread_left = [&](Value x) { return spread(x, {batches, rows, depth, 1}); };
  const auto spread_right = [&](Value x) { return spread(x, {batches, 1, depth, columns}); };
  if (!is_complex(type.dtype)) {
    return reshape(sum(spread_left(left) * spread_right(right), axis), type.sizes);
  }
  const Parts x = parts_of(left);
  const Parts y = parts_of(right);
  return sum_of_products({spread_left(x.real), spread_left(x.imag)},
                         {spread_right(y.real), spread_right(y.imag)}, axis, type.sizes);
}

Value expand_fft(Value value, Direction direction) {
  const Size length = value.sizes().back();
  if (length == 1) return from_parts(value);
  if (!is_at_most(length, longest_fused_transform)) return fft(from_parts(value), direction);

  Builder& builder = value.builder();
  const std::int64_t n = length.constant();
  const Value jk = builder.iota({n, n}, 0) * builder.iota({n, n}, 1);
  // cos(2 pi q / 4n), as the sine of an angle in [-pi/2, pi/2] so that its zeros are exact.
  const auto cosine = [&](Value q) {
    const Value steps = abs(rem(q, like(q, 4 * n)) - (2 * n)) - n;
    return convert(sin(convert(steps, DType::Float64) * (std::numbers::pi / 2 / n)),
                   real_dtype(value.dtype()));
  };
  const Value turn = jk * 4;
  const Parts twiddle{cosine(turn), cosine(turn + (direction == Direction::Forward ? n : 3 * n))};

  Sizes all = value.sizes();
  Sizes row = all;
  all.push_back(length);
  row.insert(row.end() - 1, 1);
  const Parts x = parts_of(value);
  return sum_of_products(
      {broadcast(reshape(x.real, row), all), broadcast(reshape(x.imag, row), all)},
      {broadcast(twiddle.real, all), broadcast(twiddle.imag, all)}, value.rank(), value.sizes());
}

Value expand_node(Builder& builder, const Node& node, const Values& operands) {
  if (std::ranges::count(node.type.sizes, Size(0)) > 0) return builder.constant(node.type, 0);
  switch (node.primitive) {
    case Primitive::Real: return parts_of(operands[0]).real;
    case Primitive::Imag: return parts_of(operands[0]).imag;
    case Primitive::Matmul: return expand_matmul(node.type, operands[0], operands[1]);
    case Primitive::Fft: {
      const auto* direction = std::get_if<Direction>(&node.attribute);
      if (direction != nullptr) return expand_fft(operands[0], *direction);
      // One transform can write where the next reads.
      const bool is_chained = operands[0].primitive() == Primitive::Fft;
      return builder.add(node.primitive, node.type,
                         {is_chained ? operands[0] : from_parts(operands[0])}, node.attribute);
    }
    case Primitive::Reduce:
    case Primitive::Scan: {
      const Fold& fold = node.get<Fold>();
      if (count_over(operands[0].sizes(), fold.axes) == 1) return operands[fold.component];
      if (operands.size() > 1) break;
      return expand_fold(node.primitive, fold.combiner, operands[0], fold.axes);
    }
    default: break;
  }
  return builder.add(node.primitive, node.type, operands, node.attribute);
}

}  // namespace

Graph expand(const Graph& graph) {
  Builder builder(graph.inputs);
  Values expanded;
  for (const Node& node : graph.nodes) {
    Values operands;
    for (const NodeId operand : node.operands) operands.push_back(expanded[operand]);
    expanded.push_back(expand_node(builder, node, operands));
  }

  Values written_by_library;
  for (const Output& output : graph.outputs) {
    const Value value = expanded[output.node];
    const bool is_direct = is_linear_algebra(value.primitive()) &&
                           output.strides == row_major_strides(value.sizes()) &&
                           std::ranges::count(written_by_library, value) == 0;
    if (is_direct) written_by_library.push_back(value);
    builder.output(is_direct ? value : from_parts(value), output.strides);
  }
  return builder.finish();
}

}  // namespace conformance::compiler::loops
