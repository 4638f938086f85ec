#include "backends/compiler/runtime/launch.h"

#include <algorithm>
#include <new>

#include "backends/compiler/loops/sizes.h"
#include "backends/compiler/runtime/library.h"

namespace conformance::compiler::runtime {
namespace {

using loops::divide_up;
using Symbols = std::span<const std::int64_t>;

/// Fewer iterations than this don't repay waking a thread.
constexpr std::int64_t smallest_task = 1 << 14;
constexpr std::int64_t cache_line = 64;

/// All that running a kernel needs to know of it.
class Launch {
 public:
  Launch(const loops::Kernel& kernel, KernelFunction function)
      : function_(function),
        points_(product({kernel.extents.begin(), kernel.extents.begin() + kernel.grid_rank})),
        iterations_(product(kernel.extents)) {
    if (const std::optional<int> axis = task_axis(kernel)) {
      extent_ = kernel.extents[*axis];
      if (axis == kernel.lane_axis()) alignment_ = task_alignment;
    }
  }

  void run(void* const* buffers, Symbols symbols, int threads) const {
    if (points_.evaluate(symbols) == 0) return;
    const std::int64_t extent = extent_.evaluate(symbols);
    const std::int64_t wanted = std::clamp<std::int64_t>(
        iterations_.evaluate(symbols) / smallest_task, 1, loops::max_tasks);
    const std::int64_t share = divide_up(extent, wanted * alignment_) * alignment_;
    const std::int64_t tasks = divide_up(extent, share);
    const auto run_task = [&](std::int64_t task) {
      function_(buffers, symbols.data(), task * share, std::min(extent, (task + 1) * share), task);
    };
    if (threads == 1 || tasks == 1) {
      for (std::int64_t task = 0; task < tasks; ++task) run_task(task);
      return;
    }
#pragma omp parallel for num_threads(threads) schedule(dynamic)
    for (std::int64_t task = 0; task < tasks; ++task) run_task(task);
  }

 private:
  KernelFunction function_;
  Size points_;
  Size iterations_;
  Size extent_ = 1;
  std::int64_t alignment_ = 1;
};

/// One allocation that holds every slot.
class Workspace {
 public:
  Workspace(const std::vector<loops::Buffer>& buffers, int slots, Symbols symbols)
      : offsets_(slots + 1) {
    for (const loops::Buffer& buffer : buffers) {
      if (buffer.role != loops::Buffer::Role::Temporary) continue;
      const std::int64_t bytes = buffer.elements.evaluate(symbols) * size_of(buffer.dtype);
      std::int64_t& largest = offsets_[buffer.index + 1];
      largest = std::max(largest, divide_up(bytes, cache_line) * cache_line);
    }
    for (int slot = 0; slot < slots; ++slot) offsets_[slot + 1] += offsets_[slot];
    memory_.reset(static_cast<std::byte*>(::operator new(offsets_.back(), alignment)));
  }

  void* slot(int index) const { return memory_.get() + offsets_[index]; }

 private:
  static constexpr std::align_val_t alignment{cache_line};

  struct Free {
    void operator()(std::byte* memory) const { ::operator delete(memory, alignment); }
  };

  std::vector<std::int64_t> offsets_;
  std::unique_ptr<std::byte, Free> memory_;
};

class HostExecutable final : public Executable {
 public:
  HostExecutable(const loops::Plan& plan, const std::vector<KernelFunction>& functions,
                 std::shared_ptr<void> code, ThreadCount threads)
      : buffers_(plan.buffers),
        slots_(plan.slots),
        code_(std::move(code)),
        threads_(std::move(threads)) {
    auto function = functions.begin();
    for (const loops::Step& step : plan.steps) {
      if (const auto* kernel = std::get_if<loops::Kernel>(&step)) {
        steps_.emplace_back(Launch(*kernel, *function++));
      } else {
        steps_.emplace_back(std::get<loops::Call>(step));
      }
    }
  }

  void run(std::span<const void* const> inputs, std::span<void* const> outputs,
           Symbols symbols) const override {
    const Workspace workspace(buffers_, slots_, symbols);
    std::vector<void*> addresses;
    addresses.reserve(buffers_.size());
    for (const loops::Buffer& buffer : buffers_) {
      using enum loops::Buffer::Role;
      switch (buffer.role) {
        case Input: addresses.push_back(const_cast<void*>(inputs[buffer.index])); break;
        case Output: addresses.push_back(outputs[buffer.index]); break;
        case Temporary: addresses.push_back(workspace.slot(buffer.index)); break;
      }
    }
    const int threads = threads_();
    for (const auto& step : steps_) {
      if (const auto* launch = std::get_if<Launch>(&step)) {
        launch->run(addresses.data(), symbols, threads);
      } else {
        call_library(std::get<loops::Call>(step), addresses, symbols, threads);
      }
    }
  }

 private:
  std::vector<loops::Buffer> buffers_;
  int slots_;
  std::vector<std::variant<Launch, loops::Call>> steps_;
  std::shared_ptr<void> code_;
  ThreadCount threads_;
};

}  // namespace

std::optional<int> task_axis(const loops::Kernel& kernel) {
  const auto grid = std::span(kernel.extents).first(kernel.grid_rank);
  if (grid.empty() || kernel.collides ||
      loops::is_at_most(product(kernel.extents), smallest_task)) {
    return std::nullopt;
  }
  // The outermost of those that give the most tasks.
  const auto tasks = [](const Size& extent) {
    return std::min<double>(loops::estimate(extent), loops::max_tasks);
  };
  return std::ranges::max_element(grid, {}, tasks) - grid.begin();
}

std::unique_ptr<Executable> make_executable(const loops::Plan& plan,
                                            const std::vector<KernelFunction>& functions,
                                            std::shared_ptr<void> code, ThreadCount threads) {
  return std::make_unique<HostExecutable>(plan, functions, std::move(code), std::move(threads));
}

}  // namespace conformance::compiler::runtime
