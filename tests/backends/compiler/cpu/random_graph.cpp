#include "tests/backends/compiler/cpu/random_graph.h"

#include <algorithm>
#include <numeric>
#include <random>

#include "backends/compiler/ir/arithmetic.h"

namespace conformance::compiler::testing {
namespace {

constexpr std::int64_t most_elements = 6000;

class Generator {
 public:
  Generator(std::uint64_t seed, bool symbolic) : random_(seed), symbolic_(symbolic) {}

  Example run() && {
    dtype_ = pick({DType::Int32, DType::Int32, DType::Int64, DType::Int16, DType::UInt8});
    Sizes sizes;
    for (int rank = below(4); rank > 0; --rank) sizes.push_back(any_size());
    values_.push_back(input(fits(sizes) ? sizes : Sizes{sizes[0], sizes[1]}));
    for (int steps = 2 + below(14); steps > 0; --steps) {
      const Value next = step(below(3) > 0 ? values_.back() : any_value());
      if (fits(next.sizes())) values_.push_back(next);
    }
    output(values_.back());
    for (int more = below(4); more > 0; --more) output(any_value());
    example_.graph = builder_.finish();
    return std::move(example_);
  }

 private:
  int below(std::int64_t end) { return static_cast<int>(random_() % end); }

  template <typename T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }

  Value any_value() { return values_[below(values_.size())]; }
  std::int64_t actual(const Size& size) const { return size.evaluate(example_.symbols); }
  bool fits(const Sizes& sizes) const {
    return sizes.size() <= 5 && actual(product(sizes)) <= most_elements;
  }

  Size perhaps_symbol(std::int64_t value) {
    if (!symbolic_ || below(2) == 0) return value;
    example_.symbols.push_back(value);
    return Size::symbol(static_cast<int>(example_.symbols.size()) - 1);
  }

  Size any_size() {
    return perhaps_symbol(below(40) == 0 ? 0 : pick({1, 2, 2, 3, 4, 6, 8, 9, 16, 17, 24, 35}));
  }

  Axes any_order(int rank) {
    Axes order(rank);
    std::iota(order.begin(), order.end(), 0);
    for (int axis = 1; axis < rank; ++axis) std::swap(order[axis], order[below(axis + 1)]);
    return order;
  }

  /// Row-major half the time. Otherwise in any order and, if `gaps`, spread out or repeated.
  Sizes any_strides(const Sizes& sizes, bool gaps) {
    if (below(2) == 0) return row_major_strides(sizes);
    Sizes strides(sizes.size());
    Size next = 1;
    for (const int axis : any_order(sizes.size())) {
      strides[axis] = next * (gaps ? pick({0, 1, 1, 1, 2, 3}) : 1);
      if (strides[axis] != 0) next = strides[axis] * sizes[axis];
    }
    return strides;
  }

  Value raw_input(DType dtype, const Sizes& sizes) {
    const Sizes strides = any_strides(sizes, /*gaps=*/true);
    Elements data(dtype, span_of(sizes, strides, example_.symbols));
    for (std::int64_t index = 0; index < data.size(); ++index) {
      const double real = below(100);
      data.set(index, std::complex<double>(real, below(100)));
    }
    example_.inputs.push_back(std::move(data));
    return builder_.input({dtype, sizes}, strides);
  }

  Value input(const Sizes& sizes) {
    if (below(3) > 0) return raw_input(dtype_, sizes);
    const Value z = raw_input(pick({DType::Complex64, DType::Complex128}), sizes);
    const Value part = convert(imag(z), dtype_);
    return below(4) == 0 ? part : convert(real(z), dtype_) - part;
  }

  /// A value of these sizes, made from an earlier one if possible.
  Value partner(const Sizes& sizes) {
    for (int attempt = 0; attempt < 4; ++attempt) {
      const Value other = any_value();
      const auto stretches = [](const Size& from, const Size& to) {
        return from == to || from == 1;
      };
      if (std::ranges::equal(other.sizes(), sizes, stretches)) return broadcast(other, sizes);
      if (product(other.sizes()) == product(sizes)) return reshape(other, sizes);
    }
    if (!sizes.empty() && below(4) == 0) {
      return convert(builder_.iota(sizes, below(sizes.size())), dtype_);
    }
    if (below(6) == 0) return convert(builder_.size_of(sizes, product(sizes)), dtype_);
    return below(4) == 0 ? builder_.constant({dtype_, sizes}, 3) : input(sizes);
  }

  Value small_float(Value x, DType dtype) { return convert(x & like(x, 7), dtype); }

  void output(Value value) {
    if (below(4) == 0) {
      const Value imag = small_float(partner(value.sizes()), DType::Float32);
      value = make_complex(small_float(value, DType::Float32), imag);
    }
    builder_.output(value, any_strides(value.sizes(), /*gaps=*/false));
  }

  Value step(Value x) {
    const int kind = below(x.rank() == 0 ? 6 : 19);
    if (kind < 4) return arithmetic(x);
    if (kind == 4) return regroup(x);
    if (kind == 5) return stretch(x);
    const int axis = below(x.rank());
    switch (kind) {
      case 6: return regroup(x);
      case 7: return permute(x, any_order(x.rank()));
      case 8: return flip(x, axis);
      case 9:
      case 10: return window(x, axis);
      case 11: return concat({x, below(2) == 0 ? x : partner(resized(x, axis)), x}, axis);
      case 12: return fold(x, axis);
      case 13:
      case 14: return x - broadcast(arithmetic(fold(x, axis)), x.sizes());
      case 15: return scan(pick({Combiner::Sum, Combiner::Product, Combiner::Max}), x, axis);
      case 16: return index(x, axis);
      case 17: return convert(argsort(x, pick({Direction::Forward, Direction::Backward})), dtype_);
      default: return multiply(x);
    }
  }

  Value arithmetic(Value x) {
    const Value y = partner(x.sizes());
    if (below(6) == 0) return select(x < y, x + 1, y);
    using enum Primitive;
    return apply(pick({Add, Sub, Mul, Div, Div, Xor, Max}), {x, y});
  }

  Sizes resized(Value x, int axis) {
    Sizes sizes = x.sizes();
    sizes[axis] = any_size();
    return sizes;
  }

  /// The same factors of the element count, dealt out to other axes.
  Value regroup(Value x) {
    Sizes sizes(1 + below(4), 1);
    const bool in_order = below(2) == 0;
    std::size_t target = 0;
    const auto deal = [&](const Size& factor) {
      target = in_order ? std::min(target + below(2), sizes.size() - 1) : below(sizes.size());
      sizes[target] = sizes[target] * factor;
    };
    for (const Size& size : x.sizes()) {
      const std::optional<Size> half = size.divided_by(2);
      deal(half.value_or(size));
      if (half) deal(2);
    }
    return reshape(x, sizes);
  }

  Value stretch(Value x) {
    Sizes sizes = x.sizes();
    const int axis = below(x.rank() + 1);
    sizes.insert(sizes.begin() + axis, 1);
    const Value thin = reshape(x, sizes);
    sizes[axis] = any_size();
    return broadcast(thin, sizes);
  }

  Value window(Value x, int axis) {
    const std::int64_t size = actual(x.sizes()[axis]);
    if (size == 0) return x;
    const int start = below(size);
    const int step = 1 + below(3);
    const int longest = (size - start + step - 1) / step;
    const Window window{axis, perhaps_symbol(start), step};
    const Size length = perhaps_symbol(below(2) == 0 ? longest : below(longest + 1));
    const Value part = slice(x, window, length);
    return below(2) == 0 ? part : embed(below(2) == 0 ? x : like(x, 0), arithmetic(part), window);
  }

  Value fold(Value x, int axis) {
    Axes axes{axis};
    for (int other = 0; other < x.rank(); ++other) {
      if (other != axis && below(4) == 0) axes.push_back(other);
    }
    if (actual(product(x.sizes())) == 0) return reduce(Combiner::Sum, x, axes);
    using enum Combiner;
    return reduce(pick({Sum, Sum, Product, Max, Min}), x, axes);
  }

  Value index(Value x, int axis) {
    const Sizes sizes = resized(x, axis);
    if (actual(x.sizes()[axis]) == 0 || !fits(sizes)) return x;
    const Value indices = rem(convert(partner(sizes), DType::Int64) & builder_.size_of(sizes, 255),
                              builder_.size_of(sizes, x.sizes()[axis]));
    if (below(2) == 0) return gather(x, indices, axis);
    return (below(2) == 0 ? scatter : scatter_add)(x, indices, partner(sizes), axis);
  }

  Value multiply(Value x) {
    if (x.rank() > 3) return x;
    Sizes sizes = x.sizes();
    sizes.insert(sizes.begin(), 3 - x.rank(), 1);
    const Sizes other{sizes[0], sizes[2], any_size()};
    if (!fits(other) || !fits({sizes[0], sizes[1], other[2]})) return x;
    const DType dtype = pick({DType::Float32, DType::Float64});
    Value left = small_float(reshape(x, sizes), dtype);
    if (below(2) == 0) {
      const Value product = matmul(left, raw_input(dtype, other));
      return convert(convert(product, DType::Int64), dtype_);
    }
    left = make_complex(left, like(left, 2));
    const Value product = matmul(left, raw_input(left.dtype(), other));
    return convert(convert(real(product) - imag(product), DType::Int64), dtype_);
  }

  std::mt19937_64 random_;
  bool symbolic_;
  DType dtype_ = DType::Int32;
  Builder builder_;
  Values values_;
  Example example_;
};

}  // namespace

Example random_example(std::uint64_t seed, bool symbolic) {
  return Generator(seed, symbolic).run();
}

}  // namespace conformance::compiler::testing
