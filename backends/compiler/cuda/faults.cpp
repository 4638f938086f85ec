#include "backends/compiler/cuda/faults.h"

#include <algorithm>
#include <ranges>

#include <boost/algorithm/string/replace.hpp>
#include <fmt/ranges.h>

#include "program/error.h"

namespace conformance::compiler::cuda {
namespace {

constexpr KernelFault all_faults[] = {
    {"one_thread_too_many", "a kernel's bound lets one more point through", "point >= points",
     "point > points"},
    {"misaligned_pack", "a wide access does not test its alignment",
     " && (uint64)place % sizeof(Pack) == 0", ""},
    {"shared_overrun", "a fold reads one total past its shared array", "warp = 1; warp < Team / 32",
     "warp = 1; warp <= Team / 32"},
    {"missing_barrier", "a fold reads the warps' totals without waiting",
     "__syncthreads();  // The totals are written.", ""},
    {"divergent_barrier", "only some threads wait for the totals",
     "__syncthreads();  // The totals are read.", "if (threadIdx.x < 64) __syncthreads();"},
    {"divergent_shuffle", "only some lanes take part in a shuffle", "value = from_lane(value, 0);",
     "if (lane > 0) value = from_lane(value, 0);"},
    {"lost_atomic", "a scatter stores where it should add", "{ atomicAdd(place, value); }",
     "{ store(place, value); }"},
};

}  // namespace

std::span<const KernelFault> kernel_faults() { return all_faults; }

const KernelFault& kernel_fault_named(std::string_view name) {
  const auto* fault = std::ranges::find(all_faults, name, &KernelFault::name);
  if (fault != std::end(all_faults)) return *fault;
  throw UserError(
      fmt::format("there is no kernel fault '{}'; there are {}", name,
                  fmt::join(all_faults | std::views::transform(&KernelFault::name), ", ")));
}

void plant(std::string_view fault, std::string& text) {
  if (fault.empty()) return;
  const KernelFault& planted = kernel_fault_named(fault);
  boost::replace_all(text, planted.right, planted.wrong);
}

}  // namespace conformance::compiler::cuda
