#include <cmath>
#include <limits>
#include <random>

#include <fmt/format.h>
#include <gtest/gtest.h>

#include "backends/compiler/ir/arithmetic.h"
#include "program/error.h"
#include "tests/backends/compiler/cpu/reference.h"

namespace conformance::compiler::testing {
namespace {

using enum Primitive;
using Numbers = std::vector<Scalar>;

/// Builds an example, with data for each input.
struct Sketch {
  Value input(DType dtype, const Sizes& sizes, const Numbers& values) {
    example.inputs.emplace_back(dtype, values);
    return builder.input({dtype, sizes});
  }

  Value input(DType dtype, const Numbers& values) {
    return input(dtype, {std::ssize(values)}, values);
  }

  /// Whole numbers in [-limit, limit].
  Value random_input(DType dtype, const Sizes& sizes, int limit = 3) {
    Numbers values(product(sizes).evaluate(example.symbols));
    const auto next = [&] { return static_cast<double>(random() % (2 * limit + 1)) - limit; };
    for (Scalar& value : values) value = std::complex<double>{next(), next()};
    return input(dtype, sizes, values);
  }

  /// Two inputs that hold every pair of `values`.
  std::pair<Value, Value> all_pairs(DType dtype, const Numbers& values) {
    const Sizes square{std::ssize(values), std::ssize(values)};
    const Value row = broadcast(input(dtype, values), square);
    return {permute(row, {1, 0}), row};
  }

  const Example& finish() {
    example.graph = builder.finish();
    return example;
  }

  Builder builder;
  Example example;
  std::minstd_rand random{1};
};

Numbers edge_floats() {
  Numbers values{not_a_number};
  for (const double value :
       {0.0, 1e-310, 1e-42, 1e-30, 1e-5,  0.3,   0.5,     0.9,     1.0,   1.5,
        2.5, 3.0,    3.9,   10.0,  50.0,  88.7,  89.2,    103.0,   300.0, 710.0,
        1e4, 1e7,    1e20,  3e38,  1e155, 1e200, 1.7e308, infinity}) {
    values.insert(values.end(), {value, -value});
  }
  return values;
}

Numbers edge_integers() {
  using Limits = std::numeric_limits<std::int64_t>;
  return {0,
          1,
          -1,
          2,
          -3,
          7,
          127,
          -128,
          255,
          -32768,
          65520,
          1 << 30,
          -2147483647 - 1,
          Limits::max(),
          Limits::min()};
}

/// In units of the last place of `expected`. Zeros, infinities and NaN must be met exactly.
double ulps_between(const Scalar& actual, const Scalar& expected, DType dtype) {
  if (actual == expected) return 0;
  const double x = actual.to_double();
  const double y = expected.to_double();
  if (!is_floating(dtype) || !std::isfinite(x) || !std::isfinite(y) || x == y) return infinity;
  const bool is_double = dtype == DType::Float64;
  const int exponent = std::max(std::ilogb(y), is_double ? -1022 : -126);
  return std::abs(x - y) / std::ldexp(1.0, exponent - (is_double ? 52 : 23));
}

void expect_within_ulps(const Example& example, double limit, const CpuOptions& options = {}) {
  const Results actual = execute(example, options);
  const Results expected = interpret(example);
  for (std::size_t output = 0; output < actual.size(); ++output) {
    const Node& node = example.graph[example.graph.outputs[output].node];
    for (std::size_t index = 0; index < actual[output].size(); ++index) {
      const Scalar& x = actual[output][index];
      const Scalar& y = expected[output][index];
      ASSERT_LE(ulps_between(x, y, node.type.dtype), limit)
          << fmt::format("output {}, {} giving {}: element {} is {}, not {}", output,
                         node.primitive, node.type, index, x.to_double(), y.to_double());
    }
  }
}

void expect_exact(const Example& example, const CpuOptions& options = {}) {
  EXPECT_TRUE(execute(example, options) == interpret(example)) << fmt::format("{}", example.graph);
}

std::vector<CpuOptions> every_width() {
  std::vector<CpuOptions> all{{.vectorize = false}};
  using enum cpu::InstructionSet;
  for (const cpu::InstructionSet instructions : {Sse2, Avx2, Avx512, Neon}) {
    if (cpu::host_supports(instructions)) all.push_back({.instructions = instructions});
  }
  return all;
}

TEST(Primitives, RoundedOnesAreExactOnEdgeValues) {
  for (const DType dtype : {DType::Float32, DType::Float64}) {
    Sketch sketch;
    const auto [x, y] = sketch.all_pairs(dtype, edge_floats());
    for (const Primitive unary : {Neg, Abs, Floor, Ceil, Round, Trunc, Sqrt}) {
      sketch.builder.output(apply(unary, {y}));
    }
    for (const Primitive binary :
         {Add, Sub, Mul, Div, Rem, Copysign, Max, Min, Equal, Less, LessEqual}) {
      sketch.builder.output(apply(binary, {x, y}));
    }
    for (const CpuOptions& options : every_width()) expect_within_ulps(sketch.finish(), 0, options);
  }
}

Example elementary_functions(DType dtype, const Numbers& unary, const Numbers& binary) {
  Sketch sketch;
  const Value value = sketch.input(dtype, unary);
  for (int each = static_cast<int>(Exp); each <= static_cast<int>(Erf); ++each) {
    sketch.builder.output(apply(static_cast<Primitive>(each), {value}));
  }
  const auto [x, y] = sketch.all_pairs(dtype, binary);
  for (const Primitive each : {Pow, Atan2, Hypot}) sketch.builder.output(apply(each, {x, y}));
  return sketch.finish();
}

TEST(Primitives, ElementaryFunctionsHoldOverTheWholeRange) {
  Numbers values = edge_floats();
  for (int step = -700; step < 540; ++step) {
    const double value = std::pow(1.01, step);
    values.insert(values.end(), {value, -value});
  }
  for (const DType dtype : {DType::Float32, DType::Float64}) {
    const Example example = elementary_functions(dtype, values, edge_floats());
    for (const CpuOptions& options : every_width()) expect_within_ulps(example, 2, options);
    // A backward graph may recompute a value in a different loop, and compare it for equality.
    EXPECT_TRUE(execute(example) == execute(example, {.vectorize = false}));
  }
}

TEST(Primitives, OnlyFmaIsFused) {
  Sketch sketch;
  sketch.example.symbols = {1};
  const Value x = sketch.input(DType::Float32, {Size::symbol(0)}, {1 + 0x1p-12});
  const Value y = sketch.input(DType::Float32, {Size::symbol(0)}, {-1 - 0x1p-11});
  sketch.builder.output((x * x) + y);
  sketch.builder.output(fma(x, x, y));
  EXPECT_TRUE(execute(sketch.finish(), {.optimize_from = 0}) == (Results{{0.0}, {0x1p-24}}));
}

TEST(Primitives, IntegersWrapAndNeverTrap) {
  for (const DType dtype : {DType::UInt8, DType::Int8, DType::Int16, DType::Int32, DType::Int64}) {
    Sketch sketch;
    const auto [x, y] = sketch.all_pairs(dtype, edge_integers());
    for (const Primitive unary : {Neg, Abs, Not}) sketch.builder.output(apply(unary, {y}));
    for (const Primitive binary :
         {Add, Sub, Mul, Div, Rem, Max, Min, And, Or, Xor, Equal, Less, LessEqual}) {
      sketch.builder.output(apply(binary, {x, y}));
    }
    expect_within_ulps(sketch.finish(), 0);
    expect_within_ulps(sketch.finish(), 0, {.vectorize = false});
  }
}

TEST(Primitives, ConvertBetweenAllRealDtypes) {
  for (const DType from : all_dtypes) {
    if (is_complex(from)) continue;
    Sketch sketch;
    const Value any = sketch.input(from, is_floating(from) ? edge_floats() : edge_integers());
    const Value in_range =
        sketch.input(from, {0.0, -0.0, 0.9, -0.9, 1.5, -2.5, 127.0, 200.0, 257.0, 259.0, -300.0});
    for (const DType to : all_dtypes) {
      if (is_complex(to)) continue;
      sketch.builder.output(convert(is_floating(from) && is_integer(to) ? in_range : any, to));
      sketch.builder.output(sketch.builder.constant({to, {9}}, -1.3));
    }
    for (const CpuOptions& options : every_width()) expect_within_ulps(sketch.finish(), 0, options);
  }
}

TEST(Primitives, CopyAndSwapComplexPartsAtEveryLength) {
  for (const DType dtype : {DType::Complex32, DType::Complex64, DType::Complex128}) {
    Sketch sketch;
    sketch.example.symbols = {40};
    const Value z = sketch.random_input(dtype, {Size::symbol(0)}, 100);
    sketch.builder.output(z);
    sketch.builder.output(make_complex(imag(z), real(z)));
    Example example = sketch.finish();
    for (const std::int64_t length : {33, 32, 15, 0}) {
      example.symbols = {length};
      example.inputs[0] = {dtype, example.inputs[0].bytes().first(length * size_of(dtype))};
      expect_exact(example, {.optimize_from = 32});
    }
  }
}

TEST(Primitives, StreamToAlignedAndUnalignedRows) {
  Sketch sketch;
  const Value z = sketch.random_input(DType::Complex64, {9, 258});
  const Value row = broadcast(sketch.random_input(DType::Float32, {258}), z.sizes());
  sketch.builder.output(make_complex(imag(z), row));
  sketch.builder.output(real(z) < row);
  std::string text;
  const auto keep = [&](std::string_view more) { text = more; };
  expect_exact(sketch.finish(),
               {.optimize_from = 0, .cache_bytes = 0, .emit = "llvm", .print = keep});
  EXPECT_NE(text.find("nontemporal"), std::string::npos);
  expect_exact(sketch.example, {.emit = "llvm", .print = keep});
  EXPECT_EQ(text.find("nontemporal"), std::string::npos);
}

TEST(Folds, HandleNanBoolAndEmptyAxes) {
  Sketch sketch;
  const Value x = sketch.all_pairs(DType::Float32, edge_floats()).second;
  const Value empty = slice(x, {1}, 0);
  for (const Combiner combiner : {Combiner::Max, Combiner::Min}) {
    for (const int axis : {0, 1}) {
      sketch.builder.output(reduce(combiner, x, {axis}));
      sketch.builder.output(reduce(combiner, x < 1, {axis}));
      sketch.builder.output(scan(combiner, flip(x, 1) + 1, axis));
    }
  }
  sketch.builder.output(reduce(Combiner::Sum, empty, {1}));
  sketch.builder.output(reduce(Combiner::Product, empty, {1}));
  sketch.builder.output(argsort(x, Direction::Forward));
  sketch.builder.output(argsort(x, Direction::Backward));
  expect_within_ulps(sketch.finish(), 0);
}

TEST(Folds, MultiplyComplexNumbers) {
  for (const Primitive primitive : {Reduce, Scan}) {
    Sketch sketch;
    const Value z = sketch.random_input(DType::Complex128, {9, 19}, 1);
    const Values parts{real(z) + 2, imag(z)};
    for (const int axis : {0, 1}) {
      Type type = parts[0].type();
      if (primitive == Reduce) type.sizes[axis] = 1;
      for (const int component : {0, 1}) {
        const Fold fold{Combiner::ComplexProduct, {axis}, component};
        sketch.builder.output(sketch.builder.add(primitive, type, parts, fold) + 0.5);
      }
    }
    expect_exact(sketch.finish());
  }
}

TEST(Folds, LongSumsStayAccurate) {
  Builder builder;
  builder.output(reduce(Combiner::Sum, builder.constant({DType::Float32, {1 << 22}}, 0.1), {0}));
  EXPECT_EQ(execute({builder.finish()}, {.threads = 2})[0][0].to_double(), 0.1F * (1 << 22));
}

TEST(Folds, RowsAndColumnsOfALargeMatrixOnThreads) {
  Sketch sketch;
  const Value x = sketch.random_input(DType::Float32, {700, 101});
  const Value quotient = floor(x / 2);
  const Value centred = quotient - broadcast(reduce(Combiner::Sum, quotient, {1}), x.sizes());
  sketch.builder.output(centred);
  sketch.builder.output(reduce(Combiner::Sum, centred, {0}) + 0.5);
  const Example& example = sketch.finish();
  const Results expected = interpret(example);
  for (const int threads : {1, 3}) EXPECT_TRUE(execute(example, {.threads = threads}) == expected);
}

TEST(Fft, MatchesTheDefinitionFusedAndThroughTheLibrary) {
  for (const DType dtype : {DType::Complex64, DType::Complex128}) {
    for (const std::int64_t length : {1, 2, 3, 8, 15, 17, 64}) {
      Sketch sketch;
      const Value z = sketch.random_input(dtype, {2, 3, length});
      const Value forward = fft(z, Direction::Forward);
      sketch.builder.output(forward);
      sketch.builder.output(forward, {1, 2, 6});
      sketch.builder.output(fft(make_complex(imag(z), real(z)), Direction::Backward));
      const Results actual = execute(sketch.finish());
      ASSERT_LE(largest_gap(actual, interpret(sketch.example)),
                length * (dtype == DType::Complex64 ? 1e-6 : 1e-14))
          << "length " << length;
    }
  }
}

TEST(Factorizations, MatchTheDefinitionThroughLapack) {
  for (const DType dtype : {DType::Float32, DType::Float64, DType::Complex64, DType::Complex128}) {
    const Example example = factorizations(dtype);
    EXPECT_LT(largest_gap(execute(example), interpret(example)),
              real_dtype(dtype) == DType::Float32 ? 1e-3 : 1e-11);
  }
}

TEST(Compile, PrintsEveryStageAndRejectsBadOptions) {
  Builder builder;
  builder.output(sin(builder.input({DType::Float32, {32}})));
  const Graph graph = builder.finish();
  for (const std::string_view stage : cpu_stages) {
    std::string text;
    compile_for_cpu(graph, {.emit = std::string(stage), .print = [&](auto more) { text += more; }});
    EXPECT_NE(text.find("sin"), std::string::npos) << stage;
  }
  EXPECT_THROW(compile_for_cpu(graph, {.threads = 0}), UserError);
}

}  // namespace
}  // namespace conformance::compiler::testing
