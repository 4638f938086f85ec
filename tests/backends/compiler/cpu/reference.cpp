#include "tests/backends/compiler/cpu/reference.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <deque>
#include <numbers>
#include <numeric>

#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include "program/error.h"
#include "program/tensor.h"

namespace conformance::compiler::testing {
namespace {

using Number = std::complex<double>;
using Numbers = std::vector<Scalar>;
using enum Primitive;

std::int64_t offset_of(const Shape& index, const Shape& strides) {
  return std::inner_product(index.begin(), index.end(), strides.begin(), std::int64_t{0});
}

Scalar apply_to_floats(Primitive primitive, double x, double y) {
  switch (primitive) {
    case Neg: return -x;
    case Abs: return std::abs(x);
    case Floor: return std::floor(x);
    case Ceil: return std::ceil(x);
    case Round: return std::nearbyint(x);
    case Trunc: return std::trunc(x);
    case Sqrt: return std::sqrt(x);
    case Exp: return std::exp(x);
    case Exp2: return std::exp2(x);
    case Expm1: return std::expm1(x);
    case Log: return std::log(x);
    case Log2: return std::log2(x);
    case Log10: return std::log10(x);
    case Log1p: return std::log1p(x);
    case Sin: return std::sin(x);
    case Cos: return std::cos(x);
    case Tan: return std::tan(x);
    case Sinh: return std::sinh(x);
    case Cosh: return std::cosh(x);
    case Tanh: return std::tanh(x);
    case Asin: return std::asin(x);
    case Acos: return std::acos(x);
    case Atan: return std::atan(x);
    case Asinh: return std::asinh(x);
    case Acosh: return std::acosh(x);
    case Atanh: return std::atanh(x);
    case Erf: return std::erf(x);
    case Add: return x + y;
    case Sub: return x - y;
    case Mul: return x * y;
    case Div: return x / y;
    case Rem: return std::fmod(x, y);
    case Pow: return std::pow(x, y);
    case Atan2: return std::atan2(x, y);
    case Hypot: return std::hypot(x, y);
    case Copysign: return std::copysign(x, y);
    case Max: return std::isnan(y) ? y : std::max(x, y);
    case Min: return std::isnan(y) ? y : std::min(x, y);
    case Equal: return x == y;
    case Less: return x < y;
    case LessEqual: return x <= y;
    default: throw InternalError(fmt::format("{} of floats", primitive));
  }
}

Scalar apply_to_integers(Primitive primitive, __int128 x, __int128 y) {
  const auto wrap = [](__int128 value) { return static_cast<std::int64_t>(value); };
  switch (primitive) {
    case Neg: return wrap(-x);
    case Abs: return wrap(x < 0 ? -x : x);
    case Not: return wrap(~x);
    case Add: return wrap(x + y);
    case Sub: return wrap(x - y);
    case Mul: return wrap(x * y);
    // Any value will do for a zero divisor. These are what the CPU back end gives.
    case Div: return wrap(y == 0 ? x : x / y);
    case Rem: return wrap(y == 0 ? 0 : x % y);
    case Max: return wrap(std::max(x, y));
    case Min: return wrap(std::min(x, y));
    case And: return wrap(x & y);
    case Or: return wrap(x | y);
    case Xor: return wrap(x ^ y);
    case Equal: return x == y;
    case Less: return x < y;
    case LessEqual: return x <= y;
    default: throw InternalError(fmt::format("{} of integers", primitive));
  }
}

Scalar apply_to(Primitive primitive, const Scalar& x, const Scalar& y) {
  if (x.category() == Category::Bool && primitive == Not) return !x.to_bool();
  if (x.category() < Category::Floating)
    return apply_to_integers(primitive, x.to_int(), y.to_int());
  return apply_to_floats(primitive, x.to_double(), y.to_double());
}

class Interpreter {
 public:
  explicit Interpreter(const Example& example) : example_(example) {
    for (const Node& node : example.graph.nodes) {
      sizes_.push_back(evaluate(node.type.sizes, example.symbols));
      strides_.push_back(contiguous_strides(sizes_.back()));
      Numbers values(element_count(sizes_.back()));
      for (std::size_t position = 0; position < values.size(); ++position) {
        values[position] = round_to(node.type.dtype, element(node, position));
      }
      if (node.primitive == Embed || node.primitive == Scatter || node.primitive == ScatterAdd) {
        overwrite(node, values);
      }
      values_.push_back(std::move(values));
    }
  }

  const Numbers& operator[](NodeId id) const { return values_[id]; }

 private:
  const Scalar& at(NodeId id, const Shape& index) const {
    return values_[id].at(offset_of(index, strides_[id]));
  }

  Scalar element(const Node& node, std::int64_t position) const {
    const auto same = [&](std::size_t operand) {
      return values_[node.operands[operand]][position];
    };
    switch (node.primitive) {
      case Constant: return node.get<Scalar>();
      case SizeOf: return node.get<Size>().evaluate(example_.symbols);
      case Convert:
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
      const Shape strides = evaluate(example_.graph.inputs[input].strides, example_.symbols);
      return example_.inputs[input].get(offset_of(index, strides));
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
    index[axis] = start.evaluate(example_.symbols) + (index[axis] * step);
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

  const Example& example_;
  std::vector<Shape> sizes_;
  std::vector<Shape> strides_;
  std::vector<Numbers> values_;
};

/// Memory, filled with a pattern, whose end is followed by a page that faults.
class GuardedMemory {
 public:
  explicit GuardedMemory(std::size_t bytes) {
    const std::size_t page = getpagesize();
    const std::size_t usable = (bytes / page + 1) * page;
    length_ = usable + page;
    mapping_ = static_cast<std::byte*>(
        mmap(nullptr, length_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    mprotect(mapping_ + usable, page, PROT_NONE);
    std::memset(mapping_, 0x5A, usable);
    data_ = mapping_ + usable - bytes;
  }
  GuardedMemory(const GuardedMemory&) = delete;
  GuardedMemory& operator=(const GuardedMemory&) = delete;
  ~GuardedMemory() { munmap(mapping_, length_); }

  std::byte* data() const { return data_; }

 private:
  std::size_t length_;
  std::byte* mapping_;
  std::byte* data_;
};

}  // namespace

std::int64_t span_of(const Sizes& sizes, const Sizes& strides,
                     std::span<const std::int64_t> symbols) {
  return storage_extent({.sizes = evaluate(sizes, symbols), .strides = evaluate(strides, symbols)});
}

Results interpret(const Example& example) {
  const Interpreter values(example);
  Results results;
  for (const Output& output : example.graph.outputs) results.push_back(values[output.node]);
  return results;
}

Results execute(const Example& example, CpuOptions options) {
  const auto& [graph, input_data, symbols] = example;
  std::deque<GuardedMemory> memory;
  std::vector<const void*> inputs;
  for (const Elements& data : input_data) {
    std::byte* copy = memory.emplace_back(data.bytes().size()).data();
    std::ranges::copy(data.bytes(), copy);
    inputs.push_back(copy);
  }
  std::vector<void*> outputs;
  for (const auto& [node, strides] : graph.outputs) {
    const auto& [dtype, sizes] = graph[node].type;
    outputs.push_back(
        memory.emplace_back(span_of(sizes, strides, symbols) * size_of(dtype)).data());
  }

  options.verify = true;
  compile_for_cpu(graph, options)->run(inputs, outputs, symbols);

  Results results;
  for (const auto& [node, strides] : graph.outputs) {
    const DType dtype = graph[node].type.dtype;
    const Shape sizes = evaluate(graph[node].type.sizes, symbols);
    const Shape steps = evaluate(strides, symbols);
    const auto* data = static_cast<const std::byte*>(outputs[results.size()]);
    Numbers& values = results.emplace_back(element_count(sizes));
    for (std::size_t position = 0; position < values.size(); ++position) {
      values[position] =
          load(dtype, data + (offset_of(unravel(position, sizes), steps) * size_of(dtype)));
    }
  }
  return results;
}

}  // namespace conformance::compiler::testing
