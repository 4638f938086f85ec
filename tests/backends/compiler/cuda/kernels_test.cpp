#include <cstdlib>
#include <random>

#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include "backends/compiler/compiler.h"
#include "backends/compiler/cuda/compile.h"
#include "backends/compiler/cuda/driver/cublas.h"
#include "backends/compiler/cuda/driver/cufft.h"
#include "backends/compiler/cuda/driver/nvrtc.h"
#include "backends/compiler/cuda/listing.h"
#include "backends/compiler/cuda_generator.h"
#include "backends/compiler/errors.h"
#include "backends/compiler/ir/arithmetic.h"
#include "corpus/notation/notation.h"
#include "program/error.h"
#include "tests/backends/compiler/cpu/random_graph.h"

namespace conformance::compiler::testing {
namespace {

using enum DType;
using ::testing::HasSubstr;

/// Small whole numbers, whose sums are exact in any order.
Example example_of(const Builder& builder, std::vector<std::int64_t> symbols = {}) {
  Example example{builder.finish(), {}, std::move(symbols)};
  std::minstd_rand random;
  for (const auto& [type, strides] : example.graph.inputs) {
    Elements& data =
        example.inputs.emplace_back(type.dtype, span_of(type.sizes, strides, example.symbols));
    for (std::int64_t index = 0; index < data.size(); ++index) {
      data.set(index, std::complex<double>(random() % 5, random() % 3));
    }
  }
  return example;
}

/// A long sum and a maximum that depends on it, a sum down columns, and scans by blocks and warps.
Example folds() {
  Builder builder;
  const Value x = builder.input({Float32, {2, 1201}});
  const Value total = broadcast(reduce(Combiner::Sum, x, {1}), x.sizes());
  builder.output(reduce(Combiner::Max, builder.add(Primitive::Sub, x.type(), {x, total}), {1}));
  builder.output(reduce(Combiner::Sum, builder.input({Int16, {90, 9}}), {0}));
  builder.output(scan(Combiner::Sum, builder.input({Int64, {1100}}), 0));
  builder.output(scan(Combiner::Max, builder.input({Float64, {3, 45}}), 1));
  return example_of(builder);
}

Example scatters() {
  Builder builder;
  const Value indices = builder.input({Int64, {40}});
  for (const DType dtype : {Int8, Int16, Int32, Int64, Float32, Float64}) {
    builder.output(
        scatter_add(builder.input({dtype, {5}}), indices, builder.input({dtype, {40}}), 0));
  }
  return example_of(builder);
}

/// Passes everything on, but for the calls that a vendor's library would take.
struct Watched : cuda::Device {
  explicit Watched(std::shared_ptr<Device> inner) : inner(std::move(inner)) {}

  std::map<std::string, std::string> environment() const override { return {}; }
  std::shared_ptr<cuda::Module> load(const cuda::Source& source) override {
    last_text = source.text;
    return inner->load(source);
  }
  Allocation allocate(std::size_t bytes) override { return inner->allocate(bytes); }
  void upload(Address to, const void* from, std::size_t bytes) override {
    ++transfers;
    inner->upload(to, from, bytes);
  }
  void download(void* to, Address from, std::size_t bytes) override {
    ++transfers;
    inner->download(to, from, bytes);
  }
  void copy(Address to, Address from, std::size_t bytes) override { inner->copy(to, from, bytes); }
  void wait() override { inner->wait(); }

  std::shared_ptr<Device> inner;
  std::string last_text;
  int transfers = 0;
};

/// The simulator, with stand-ins for the vendor's libraries.
struct WithLibraries final : Watched {
  WithLibraries() : Watched(cuda::open_simulator()) {}

  bool multiply(const cuda::Operand& left, const cuda::Operand& right,
                const cuda::Operand& result) override {
    return taken.emplace_back(cublas.multiply(left, right, result));
  }
  bool transform(const cuda::Operand& values, Direction direction,
                 const cuda::Operand& result) override {
    return taken.emplace_back(cufft.transform(values, direction, result));
  }

  cuda::Cublas cublas{nullptr, {STAND_IN_LIBRARIES}};
  cuda::Cufft cufft{nullptr, {STAND_IN_LIBRARIES}};
  std::vector<bool> taken;
};

/// Products of every layout, and transforms both ways.
Example library_calls(DType dtype) {
  Builder builder;
  for (const Sizes& left : {Sizes{800, 25, 1}, Sizes{0, 1, 35}}) {
    for (const Sizes& right : {Sizes{700, 33, 1}, Sizes{700, 1, 21}}) {
      builder.output(matmul(builder.input({dtype, {2, 30, 19}}, left),
                            builder.input({dtype, {2, 19, 31}}, right)));
    }
  }
  for (const Direction direction : {Direction::Forward, Direction::Backward}) {
    builder.output(fft(builder.input({dtype, {3, 34}}), direction));
  }
  return example_of(builder);
}

void expect_near(const Results& results, const Results& expected, double tolerance) {
  ASSERT_EQ(results.size(), expected.size());
  for (std::size_t output = 0; output < expected.size(); ++output) {
    for (std::size_t index = 0; index < expected[output].size(); ++index) {
      ASSERT_LT(
          std::abs(results[output][index].to_complex() - expected[output][index].to_complex()),
          tolerance);
    }
  }
}

class Kernels : public ::testing::TestWithParam<const char*> {
 protected:
  void SetUp() override {
    try {
      const std::string name = GetParam();
      device = name == "simulator" ? cuda::open_simulator() : cuda::open_gpu();
      if (name == "gpu_without_libraries") device = std::make_shared<Watched>(device);
    } catch (const EnvironmentError& error) {
      GTEST_SKIP() << error.what();
    }
  }

  Results execute(const Example& example, cuda::Options options = {}) {
    options.verify = true;
    options.emit = "cuda";
    options.print = [&](std::string_view kernels) { text = kernels; };
    try {
      return run(*cuda::compile(example.graph, options, device), example);
    } catch (const TargetFailure& error) {
      ADD_FAILURE() << error.failure.message << '\n' << error.failure.trace << '\n' << text;
      return {};
    }
  }

  void expect_right(const Example& example, const cuda::Options& options = {}) {
    EXPECT_TRUE(execute(example, options) == interpret(example))
        << fmt::format("{}\n{}", example.graph, text);
  }

  std::shared_ptr<cuda::Device> device;
  std::string text;
};

TEST_P(Kernels, MatchTheReferenceOnRandomGraphs) {
  const char* scale = std::getenv("CONFORMANCE_TEST_SCALE");
  for (int seed = 0; seed < 24 * (scale ? std::stoi(scale) : 1) && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    expect_right(random_example(seed, seed % 3 == 0), {.split_from = seed % 2 == 0 ? 1 : 32});
  }
}

TEST_P(Kernels, FoldAndScanWholeAndSplitAmongBlocks) {
  expect_right(folds());
  EXPECT_THAT(text, HasSubstr("fold_team<256, Sum>"));
  expect_right(folds(), {.split_from = 1});
  EXPECT_THAT(text, HasSubstr("partials"));
}

TEST_P(Kernels, GiveARowThatIsReadAgainATeamToItsLength) {
  for (const auto& [length, team] : {std::pair{200, 32}, {500, 64}, {1000, 128}}) {
    Builder builder;
    const Value x = builder.input({Float32, {3, length}});
    builder.output(x - broadcast(reduce(Combiner::Sum, x, {1}), x.sizes()));
    expect_right(example_of(builder));
    EXPECT_THAT(text, HasSubstr(fmt::format("fold_team<{}, Sum>", team)));
  }
}

TEST_P(Kernels, KeepWhatALongSumLosesWithoutDoubles) {
  constexpr std::int64_t rows = 5001;
  Builder builder;
  builder.output(reduce(Combiner::Sum, builder.input({Float32, {rows, 8}}), {0}));
  Example example = example_of(builder);
  Elements& data = example.inputs[0];
  for (std::int64_t index = 0; index < data.size(); ++index) data.set(index, 1.0);
  // Added plainly to the first, each 1 would be lost.
  data.set(0, 0x1p25);
  data.set(1, INFINITY);
  const Results sums = execute(example, {.split_from = rows});
  EXPECT_EQ(sums[0][0].to_double(), 0x1p25 + (rows - 1));
  EXPECT_EQ(sums[0][1].to_double(), INFINITY);
  EXPECT_THAT(text, ::testing::Not(HasSubstr("double")));
}

TEST_P(Kernels, SumColumnsInTheKernelThatComputesThem) {
  for (const bool sum_comes_first : {false, true}) {
    Builder builder;
    const Value x = builder.input({Float32, {300, 40}});
    const Value y = sum_comes_first ? Value() : x * x;
    builder.output(reduce(Combiner::Sum, x, {0}) * 2);
    builder.output(sum_comes_first ? x * x : y);
    expect_right(example_of(builder), {.split_from = 8});
    EXPECT_THAT(text, ::testing::Not(::testing::ContainsRegex("kernel1[^{]* b0,")));
  }
}

TEST_P(Kernels, DivideAndMeasureComplex64WithoutDoubles) {
  std::string kernels;
  CompiledFunction function(
      read_notation("def fn(z):\n  return z / z.conj(), abs(z), sgn(z)\nfn(values(complex64, [1]))",
                    0)
          .functions[0],
      on_device({.emit = "cuda", .print = [&](std::string_view more) { kernels += more; }},
                device));
  for (const double size : {0x1p-140, 0x1p-60, 1.0, 0x1p60, 0x1p124}) {
    const Array z = make_array(
        {{1}, Elements(Complex64, std::vector<Scalar>{std::complex(3 * size, 4 * size)})});
    const std::vector<Datum> outputs = function({{"z", &z}}).outputs;
    const auto value = [&](int index) {
      return read_values(std::get<Array>(outputs[index])).data.get(0).to_complex();
    };
    EXPECT_LT(std::abs(value(0) - std::complex(-0.28, 0.96)), 2e-7) << size;
    EXPECT_EQ(value(1), 5 * size);
    EXPECT_LT(std::abs(value(2) - std::complex(0.6, 0.8)), 2e-7) << size;
  }
  EXPECT_THAT(kernels, ::testing::AllOf(HasSubstr("sqrtf"), ::testing::Not(HasSubstr("double"))));
}

TEST_P(Kernels, ReadAndWriteMemoryThatIsLentOnTheDevice) {
  struct Lent final : Loan {
    Lent(std::shared_ptr<Space> where, std::size_t bytes)
        : where(std::move(where)), memory(this->where->allocate(bytes)) {}
    std::byte* data() const override { return pointer_to(*memory); }
    std::shared_ptr<Space> space() const override { return where; }
    std::uint64_t version() const override { return 0; }

    std::shared_ptr<Space> where;
    Space::Allocation memory;
  };
  const auto watched = std::make_shared<Watched>(device);
  const auto lend = [&](std::size_t bytes) { return std::make_shared<Lent>(watched, bytes); };
  CompiledFunction twice(
      read_notation("def fn(x):\n  return x + x\nfn(values(int64, [1]))", 0).functions[0],
      on_device({.lender = lend}, watched));
  const std::shared_ptr<Lent> loan = lend(sizeof(std::int64_t));
  const Array x{Memory::borrow(loan, sizeof(std::int64_t)), Int64, {1}, {1}};
  for (const std::int64_t value : {3, 4}) {
    device->upload(*loan->memory, &value, sizeof value);
    watched->transfers = 0;
    const Array y = std::get<Array>(twice({{"x", &x}}).outputs[0]);
    EXPECT_EQ(watched->transfers, 0);
    EXPECT_EQ(y.memory->loan()->space(), watched);
    EXPECT_EQ(read_values(y).data.get(0).to_int(), 2 * value);
    EXPECT_EQ(read_values(x).data.get(0).to_int(), value);
  }
}

TEST_P(Kernels, AddAtomicallyInEveryWidth) { expect_right(scatters()); }

TEST_P(Kernels, MoveSixteenBytesAtOnceAndWidenIndicesOnlyWhereNeeded) {
  for (const Size& length : {Size(1003), Size::symbol(0)}) {
    Builder builder;
    const Value z = builder.input({Complex64, {length}});
    builder.output(make_complex(imag(z), real(z)));
    const Example example = example_of(builder, {1003});
    for (const std::int64_t limit : {8024, 8023}) {
      const auto watched = std::make_shared<Watched>(device);
      EXPECT_TRUE(run(*cuda::compile(example.graph, {.narrow_limit = limit}, watched), example) ==
                  interpret(example));
      EXPECT_THAT(watched->last_text, HasSubstr("Pack<float, 4>"));
      EXPECT_THAT(watched->last_text,
                  HasSubstr(limit == 8024 ? "typedef int index" : "typedef int64 index"));
    }
  }
}

TEST_P(Kernels, TakeTransposedOperandsInTiles) {
  for (const Size& rows : {Size(21), Size::symbol(0)}) {
    Builder builder;
    const Value x = builder.input({Float32, {3, rows, 37}}, {rows * 37, 1, rows});
    builder.output(builder.add(Primitive::Sub, x.type(), {x, builder.input(x.type())}));
    expect_right(example_of(builder, {21}));
    EXPECT_THAT(text, HasSubstr("point % 8"));
  }
}

TEST_P(Kernels, LeaveArraysOnTheDeviceUntilTheHostAsks) {
  const auto watched = std::make_shared<Watched>(device);
  CompiledFunction twice(
      read_notation("def fn(x):\n  return x + x\nfn(values(int64, [1]))", 0).functions[0],
      on_device({}, watched));
  const auto doubled = [&](const Array& x) {
    return std::get<Array>(twice({{"x", &x}}).outputs[0]);
  };
  const auto first_of = [](const Array& x) { return read_values(x).data.get(0).to_int(); };
  const Array x = make_array({{1}, Elements(Int64, std::vector<Scalar>{3})});
  doubled(x);
  const Array y = doubled(doubled(x));
  EXPECT_EQ(watched->transfers, 1);
  EXPECT_EQ(first_of(y), 12);
  EXPECT_EQ(first_of(doubled(y)), 24);
  EXPECT_EQ(watched->transfers, 3);

  Array before = y;
  before.memory = std::make_shared<Memory>(*y.memory);
  for (const Array& written : {x, y}) {
    store(Int64, written.mutable_data(), 5);
    EXPECT_EQ(first_of(doubled(written)), 10);
  }
  EXPECT_EQ(first_of(doubled(before)), 24);
}

TEST_P(Kernels, RoundTo16BitsAndBackAsTheReferenceDoes) {
  Builder builder;
  const Value x = builder.input({Float32, {2000}});
  for (const DType dtype : {Float16, BFloat16}) builder.output(convert(convert(x, dtype), Float64));
  Example example = example_of(builder);
  std::mt19937 random;
  for (std::int64_t index = 0; index < 2000; ++index) {
    // Twelve bits of significand make every other value a tie.
    const double size = std::ldexp(random() % 4096, static_cast<int>(random() % 48) - 38);
    example.inputs[0].set(index, index == 0       ? NAN
                                 : index == 1     ? INFINITY
                                 : index % 2 == 0 ? size
                                                  : -size);
  }
  expect_right(example);
}

TEST_P(Kernels, MultiplyAndSortAcrossTilesAndRuns) {
  Builder builder;
  builder.output(matmul(builder.input({Complex64, {2, 70, 19}}, {70 * 19, 1, 70}),
                        builder.input({Complex64, {2, 19, 66}})));
  const Value keys = builder.input({Float32, {3, 37}});
  for (const Direction direction : {Direction::Forward, Direction::Backward}) {
    builder.output(builder.add(Primitive::Argsort, {Int64, keys.sizes()}, {keys}, direction));
  }
  Example example = example_of(builder);
  example.inputs[2].set(5, NAN);
  expect_right(example);
  EXPECT_THAT(text, HasSubstr("matmul("));
}

TEST_P(Kernels, FactorizeAMatrixInEachBlock) {
  for (const auto& [dtype, bound] : {std::pair{Float32, 1e-3}, {Complex128, 1e-11}}) {
    const Example example = factorizations(dtype);
    EXPECT_LT(largest_gap(execute(example, {}), interpret(example)), bound);
  }
}

TEST_P(Kernels, TransformEveryKindOfLength) {
  Builder builder;
  for (const std::int64_t length : {17, 32, 60, 98}) {
    builder.output(fft(builder.input({Complex128, {2, length}}),
                       length % 4 == 0 ? Direction::Forward : Direction::Backward));
  }
  const Example example = example_of(builder);
  expect_near(execute(example), interpret(example), 1e-11);
}

TEST_P(Kernels, MultiplyEveryLayoutAndTransformBothWays) {
  const Example example = library_calls(Complex64);
  expect_near(execute(example), interpret(example), 1e-3);
}

TEST(Libraries, GetEachCallInTheirOwnTermsAndLeaveWhatTheyRefuseToKernels) {
  for (const DType dtype : {Complex128, Complex64}) {
    const auto device = std::make_shared<WithLibraries>();
    const Example example = library_calls(dtype);
    expect_near(run(*cuda::compile(example.graph, {}, device), example), interpret(example), 1e-3);
    EXPECT_EQ(device->taken, std::vector(6, dtype == Complex128));
  }
}

INSTANTIATE_TEST_SUITE_P(On, Kernels,
                         ::testing::Values("simulator", "gpu", "gpu_without_libraries"),
                         [](const auto& info) { return info.param; });

std::string fault_in(const Example& example, const std::string& planted) {
  try {
    const Results results =
        run(*cuda::compile(example.graph, {.fault = planted}, cuda::open_simulator()), example);
    return results == interpret(example) ? "nothing" : "wrong values";
  } catch (const TargetFailure& error) {
    return error.failure.message;
  }
}

TEST(Simulator, SeesEachPlantedFault) {
  Builder builder;
  builder.output(slice(builder.input({Float32, {13}}), {0, 1}, 12));
  const Example shifted = example_of(builder);
  EXPECT_THAT(fault_in(shifted, "one_thread_too_many"),
              HasSubstr("out-of-bounds access to global"));
  EXPECT_THAT(fault_in(shifted, "misaligned_pack"), HasSubstr("misaligned access of 16 bytes"));
  EXPECT_THAT(fault_in(folds(), "shared_overrun"), HasSubstr("out-of-bounds access to a shared"));
  EXPECT_THAT(fault_in(folds(), "missing_barrier"), HasSubstr("order of the threads"));
  EXPECT_THAT(fault_in(folds(), "divergent_barrier"), HasSubstr("divergent barrier"));
  EXPECT_THAT(fault_in(folds(), "divergent_shuffle"), HasSubstr("divergent shuffle"));
  EXPECT_EQ(fault_in(scatters(), "lost_atomic"), "wrong values");
}

TEST(Nvrtc, TakesAListingOfAForwardAndItsBackward) {
  cuda::Listing listing;
  Array x = make_array({{1}, Elements(Float16, std::vector<Scalar>{3})});
  x.requires_grad = true;
  CompiledFunction square(
      read_notation("def fn(x):\n  return x * x\nfn(values(float16, [1]))", 0).functions[0],
      {.emit = "cuda",
       .print = [&](std::string_view printed) { listing.add(printed); },
       .code_generator = on_device({}, cuda::open_simulator()).code_generator});
  square({{"x", &x}}).backward({&x});
  EXPECT_THAT(listing.text(), HasSubstr("namespace graph1 {  // backward"));
  EXPECT_NO_THROW(cuda::compile_to_cubin(listing.text(), "sm_90"));
}

TEST(Nvrtc, TakesTheSameTextAndRefusesWhatIsWrong) {
  const auto device = cuda::open_simulator({"sm_80", "sm_90"});
  for (const Example& example : {folds(), scatters()}) {
    EXPECT_NO_THROW(cuda::compile(example.graph, {.split_from = 1}, device));
  }
  EXPECT_THROW(device->load({"__global__ void kernel() { hooks->barrier(0); }"}), TargetFailure);
  EXPECT_THROW(cuda::open_simulator({"sm_1"})->load({""}), EnvironmentError);
}

}  // namespace
}  // namespace conformance::compiler::testing
