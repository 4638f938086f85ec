#include "backends/compiler/cuda/driver/cufft.h"

#include <utility>

#include <fmt/format.h>

namespace conformance::compiler::cuda {
namespace {

// As for cuBLAS, there are no headers, and each function returns 0 for success.
constexpr int single_to_single = 0x29;
constexpr int double_to_double = 0x69;

/// Each holds a work area as large as its data.
constexpr std::size_t cached_plans = 32;

}  // namespace

Cufft::Cufft(void* stream, const std::vector<std::string>& paths)
    : library_("cuFFT", paths), stream_(stream) {}

std::string Cufft::version() const {
  int number = 0;
  library_.find<int (*)(int*)>("cufftGetVersion")(&number);
  return fmt::format("{}.{}", number / 1000, number / 100 % 10);
}

Cufft::Plan Cufft::make_plan(DType dtype, int length, int rows) const {
  int plan = 0;
  const int type = dtype == DType::Complex64 ? single_to_single : double_to_double;
  if (library_.find<int (*)(int*, int, int, int)>("cufftPlan1d")(&plan, length, type, rows) != 0)
    return nullptr;
  library_.find<int (*)(int, void*)>("cufftSetStream")(plan, stream_);
  return {new int(plan), [destroy = library_.find<int (*)(int)>("cufftDestroy")](const int* owned) {
            destroy(*owned);
            delete owned;
          }};
}

bool Cufft::transform(const Operand& values, Direction direction, const Operand& result) {
  const std::int64_t count = element_count(result.sizes);
  if (!std::in_range<int>(count)) return false;
  const auto length = static_cast<int>(result.sizes.back());
  const std::tuple key(result.dtype, length, static_cast<int>(count / length));
  if (!plans_.contains(key)) {
    if (plans_.size() == cached_plans) plans_.clear();
    plans_[key] = make_plan(result.dtype, length, std::get<2>(key));
  }
  const Plan& plan = plans_[key];
  return plan &&
         library_.find<int (*)(int, Address, Address, int)>("cufftXtExec")(
             *plan, values.address, result.address, direction == Direction::Forward ? -1 : 1) == 0;
}

}  // namespace conformance::compiler::cuda
