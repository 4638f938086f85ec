#include "backends/compiler/cuda/simulator/block.h"

#include <algorithm>
#include <array>
#include <memory>
#include <span>
#include <vector>

#include <fmt/format.h>
#include <ucontext.h>

#include "backends/compiler/cuda/mapping.h"

namespace conformance::compiler::cuda {
namespace {

/// Unoptimised code keeps every register of a kernel on the stack.
constexpr std::size_t stack_bytes = std::size_t{256} << 10;

struct Fibre {
  enum class State { Ready, AtShuffle, AtBarrier, Finished };

  ucontext_t context{};
  std::unique_ptr<std::byte[]> stack{new std::byte[stack_bytes]};
  State state = State::Ready;
  int site = 0;
  /// At a shuffle: what it offers, the lane that it asks, and what it gets.
  unsigned long long offered = 0;
  int source = 0;
  unsigned long long received = 0;
};

using State = Fibre::State;

/// The kernels call plain functions, so the block that is running is global.
struct Block {
  std::vector<Fibre> fibres{block_size};
  ucontext_t scheduler{};
  Fibre* running = nullptr;
  const std::function<void()>* thread = nullptr;
  std::string fault;

  void yield(State state, int site) {
    running->state = state;
    running->site = site;
    swapcontext(&running->context, &scheduler);
  }
};

Block& block() {
  static Block instance;
  return instance;
}

void start(Fibre& fibre) {
  getcontext(&fibre.context);
  fibre.context.uc_stack = {.ss_sp = fibre.stack.get(), .ss_size = stack_bytes};
  fibre.state = State::Ready;
  makecontext(
      &fibre.context,
      [] {
        (*block().thread)();
        block().yield(State::Finished, 0);
      },
      0);
}

bool all_stand_with_first(std::span<const Fibre> fibres) {
  return std::ranges::all_of(fibres, [&](const Fibre& fibre) {
    return fibre.state == fibres[0].state && fibre.site == fibres[0].site;
  });
}

/// Runs until each lane has finished or waits at a barrier.
void run_warp(SimulatorHooks& hooks, std::span<Fibre> warp, Order order) {
  Block& all = block();
  while (all.fault.empty()) {
    for (std::size_t turn = 0; turn < warp.size() && all.fault.empty(); ++turn) {
      all.running = &warp[order == Order::Ascending ? turn : warp.size() - 1 - turn];
      hooks.thread.x = all.running - all.fibres.data();
      if (all.running->state == State::Ready) swapcontext(&all.scheduler, &all.running->context);
    }
    if (!all.fault.empty() || std::ranges::count(warp, State::AtShuffle, &Fibre::state) == 0)
      return;
    if (warp.size() < warp_size || !all_stand_with_first(warp)) {
      all.fault = "divergent shuffle: not all the lanes of a warp reach it";
      return;
    }
    for (Fibre& lane : warp) {
      lane.received = warp[lane.source].offered;
      lane.state = State::Ready;
    }
  }
}

}  // namespace

void attach_block(SimulatorHooks& hooks) {
  hooks.barrier = [](int site) { block().yield(State::AtBarrier, site); };
  hooks.shuffle = [](unsigned mask, unsigned long long bits, int lane, int site) {
    if (mask != ~0U) fault("a shuffle among part of a warp is not simulated");
    Fibre& self = *block().running;
    self.offered = bits;
    self.source = lane & (warp_size - 1);
    block().yield(State::AtShuffle, site);
    return self.received;
  };
}

std::string run_block(SimulatorHooks& hooks, const std::function<void()>& thread, Order order) {
  Block& all = block();
  all.thread = &thread;
  all.fault.clear();
  if (hooks.block_size.x > all.fibres.size())
    return fmt::format("a block of {} threads is too large", hooks.block_size.x);
  const std::span<Fibre> fibres(all.fibres.data(), hooks.block_size.x);
  for (Fibre& fibre : fibres) start(fibre);
  const std::size_t warps = (fibres.size() + warp_size - 1) / warp_size;
  while (true) {
    for (std::size_t turn = 0; turn < warps; ++turn) {
      const std::size_t first = (order == Order::Ascending ? turn : warps - 1 - turn) * warp_size;
      run_warp(hooks,
               fibres.subspan(first, std::min<std::size_t>(warp_size, fibres.size() - first)),
               order);
    }
    if (!all.fault.empty()) return all.fault;
    if (!all_stand_with_first(fibres))
      return "divergent barrier: not all the threads of a block reach it";
    if (fibres[0].state == State::Finished) return "";
    for (Fibre& fibre : fibres) fibre.state = State::Ready;
  }
}

void fault(std::string cause) {
  block().fault = std::move(cause);
  setcontext(&block().scheduler);
  std::abort();
}

}  // namespace conformance::compiler::cuda
