#include "tests/backends/compiler/cpu/reference.h"

#include <algorithm>
#include <cstring>
#include <deque>
#include <numeric>
#include <random>

#include <sys/mman.h>
#include <unistd.h>

#include "backends/compiler/interpreter/interpreter.h"
#include "backends/compiler/ir/builder.h"
#include "program/tensor.h"

namespace conformance::compiler::testing {
namespace {

using Numbers = std::vector<Scalar>;

std::int64_t offset_of(const Shape& index, const Shape& strides) {
  return std::inner_product(index.begin(), index.end(), strides.begin(), std::int64_t{0});
}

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
    bytes_ = {mapping_ + usable - bytes, bytes};
  }
  GuardedMemory(const GuardedMemory&) = delete;
  GuardedMemory& operator=(const GuardedMemory&) = delete;
  ~GuardedMemory() { munmap(mapping_, length_); }

  std::span<std::byte> bytes() const { return bytes_; }

 private:
  std::size_t length_;
  std::byte* mapping_;
  std::span<std::byte> bytes_;
};

}  // namespace

std::int64_t span_of(const Sizes& sizes, const Sizes& strides,
                     std::span<const std::int64_t> symbols) {
  return storage_extent({.sizes = evaluate(sizes, symbols), .strides = evaluate(strides, symbols)});
}

Results run(const Executable& executable, const Example& example) {
  const auto& [graph, input_data, symbols] = example;
  std::deque<GuardedMemory> memory;
  std::vector<std::span<std::byte>> inputs;
  for (const Elements& data : input_data) {
    inputs.push_back(memory.emplace_back(data.bytes().size()).bytes());
    std::ranges::copy(data.bytes(), inputs.back().begin());
  }
  std::vector<std::span<std::byte>> outputs;
  for (const auto& [node, strides] : graph.outputs) {
    const auto& [dtype, sizes] = graph[node].type;
    outputs.push_back(
        memory.emplace_back(span_of(sizes, strides, symbols) * size_of(dtype)).bytes());
  }

  run_from_host(executable, inputs, outputs, symbols);

  Results results;
  for (const auto& [node, strides] : graph.outputs) {
    const DType dtype = graph[node].type.dtype;
    const Shape sizes = evaluate(graph[node].type.sizes, symbols);
    const Shape steps = evaluate(strides, symbols);
    const std::byte* data = outputs[results.size()].data();
    Numbers& values = results.emplace_back(element_count(sizes));
    for (std::size_t position = 0; position < values.size(); ++position) {
      values[position] =
          load(dtype, data + (offset_of(unravel(position, sizes), steps) * size_of(dtype)));
    }
  }
  return results;
}

Results interpret(const Example& example) { return run(*interpreted(example.graph), example); }

Results execute(const Example& example, CpuOptions options) {
  options.verify = true;
  return run(*compile_for_cpu(example.graph, options), example);
}

Example factorizations(DType dtype) {
  Builder builder;
  const Value rows = builder.input({dtype, {2, 9, 12}});
  const Value eliminated = factorize(Primitive::Eliminate, rows);
  builder.output(eliminated);
  builder.output(factorize(Primitive::Substitute, eliminated));
  builder.output(factorize(Primitive::Cholesky, builder.input({dtype, {1, 9, 9}})));
  Example example{builder.finish(), {Elements(dtype, 2 * 9 * 12), Elements(dtype, 9 * 9)}};
  std::minstd_rand random;
  for (Elements& data : example.inputs) {
    const auto next = [&] { return (static_cast<double>(random() % 2001) / 1000) - 1; };
    for (int index = 0; index < data.size(); ++index)
      data.set(index, std::complex<double>{next(), next()});
  }
  for (int row = 0; row < 9; ++row) example.inputs[1].set(row * 10, 12.0 + row);
  return example;
}

double largest_gap(const Results& left, const Results& right) {
  double largest = 0;
  for (std::size_t output = 0; output < left.size(); ++output) {
    for (std::size_t index = 0; index < left[output].size(); ++index) {
      const double gap =
          std::abs(left[output][index].to_complex() - right[output][index].to_complex());
      largest = std::max(largest, std::isnan(gap) ? INFINITY : gap);
    }
  }
  return largest;
}

}  // namespace conformance::compiler::testing
