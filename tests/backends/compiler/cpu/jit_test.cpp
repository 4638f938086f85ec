#include <fstream>

#include <gtest/gtest.h>
#include <malloc.h>

#include "backends/compiler/cpu/compile.h"
#include "backends/compiler/ir/arithmetic.h"

namespace conformance::compiler {
namespace {

void compile_and_drop(int first, int end) {
  for (int number = first; number < end; ++number) {
    Builder builder;
    builder.output(sin(builder.input({DType::Float32, {number % 20}})) * (number + 0.5));
    compile_for_cpu(builder.finish(), {.optimize_from = number % 50 == 1 ? 0 : 100});
  }
}

std::int64_t mapped_pages() {
  std::int64_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages;
  return pages;
}

TEST(Jit, GivesBackTheMemoryOfEachGraph) {
  constexpr int graphs = 500;
  compile_and_drop(0, 200);
  const std::int64_t heap = mallinfo().uordblks;
  const std::int64_t pages = mapped_pages();
  compile_and_drop(200, 200 + graphs);
  EXPECT_LT(static_cast<std::int64_t>(mallinfo().uordblks) - heap, graphs * 64);
  // A sanitizer keeps freed memory, and then reports no heap.
  if (heap > 0) EXPECT_LT(mapped_pages() - pages, graphs / 2);
}

}  // namespace
}  // namespace conformance::compiler
