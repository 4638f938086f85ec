#include "backends/compiler/cuda/compile.h"

#include <algorithm>

#include <fmt/format.h>

#include "backends/compiler/cuda/calls.h"
#include "backends/compiler/cuda/emit.h"
#include "backends/compiler/cuda/faults.h"
#include "backends/compiler/cuda/text.h"

namespace conformance::compiler::cuda {
namespace {

using loops::Buffer;
using Symbols = std::span<const std::int64_t>;

/// A GPU has no division of 64 bits, and makes one of dozens of instructions.
enum class Indices { Narrow, Wide };

/// The bytes from a tensor's first element to the end of its last.
Size extent_of(const Type& type, const Sizes& strides) {
  if (std::ranges::count(type.sizes, Size(0)) > 0) return 0;
  Size last = 0;
  for (int axis = 0; axis < type.rank(); ++axis)
    last = last + ((type.sizes[axis] - 1) * strides[axis]);
  return (last + 1) * static_cast<std::int64_t>(size_of(type.dtype));
}

/// One more than the last symbol that the graph has anywhere.
int count_symbols(const Graph& graph) {
  int count = 0;
  const auto note = [&](const Sizes& sizes) {
    for (const Size& size : sizes) {
      for (const Size::Term& term : size.terms()) count = std::max(count, term.symbols.back() + 1);
    }
  };
  for (const Input& input : graph.inputs) note(input.strides), note(input.type.sizes);
  for (const Output& output : graph.outputs) note(output.strides);
  for (const Node& node : graph.nodes) {
    note(node.type.sizes);
    if (const auto* size = std::get_if<Size>(&node.attribute)) note({*size});
    if (const auto* window = std::get_if<Window>(&node.attribute)) note({window->start});
  }
  return count;
}

std::string kernel_name(std::size_t step) { return fmt::format("kernel{}", step); }

/// A plan, with all that its launches need.
class Kernels final : public Executable {
 public:
  Kernels(const Graph& graph, Options options, std::shared_ptr<Device> device)
      : device_(std::move(device)),
        options_(std::move(options)),
        symbol_count_(count_symbols(graph)) {
    options_.schedule.for_gpu = true;
    plan_ = loops::schedule(graph, options_.schedule);
    if (options_.verify) loops::verify(plan_);
    if (options_.emit == "loops") options_.print(format_as(plan_));
    for (const Buffer& buffer : plan_.buffers) bytes_.push_back(bytes_of(graph, buffer));
    for (const loops::Step& step : plan_.steps) {
      const auto* kernel = std::get_if<loops::Kernel>(&step);
      mappings_.push_back(kernel ? map_kernel(*kernel, options_.split_from) : Mapping{});
    }
    const Indices usual = indices_for(Shape(symbol_count_, 1));
    if (options_.emit == "cuda") options_.print(write_kernels(usual));
    // It may refer to what does not outlast the compilation.
    options_.print = nullptr;
    if (!plan_.steps.empty()) module_for(usual);
  }

  std::shared_ptr<Space> space() const override { return device_; }

  void run(std::span<const void* const> inputs, std::span<void* const> outputs,
           Symbols symbols) const override {
    if (plan_.steps.empty()) return;
    const std::vector<Device::Allocation> slots = allocate_slots(symbols);
    std::vector<Address> addresses;
    for (const Buffer& buffer : plan_.buffers) {
      addresses.push_back(buffer.role == Buffer::Role::Temporary
                              ? *slots[buffer.index]
                              : reinterpret_cast<Address>(buffer.role == Buffer::Role::Input
                                                              ? inputs[buffer.index]
                                                              : outputs[buffer.index]));
    }
    Module& module = module_for(indices_for(symbols));
    for (std::size_t step = 0; step < plan_.steps.size(); ++step) {
      if (const auto* call = std::get_if<loops::Call>(&plan_.steps[step])) {
        launch_call(kernel_name(step), *call, addresses, symbols, *device_, module);
      } else {
        launch_kernel(step, addresses, symbols, module);
      }
    }
    if (options_.waits) device_->wait();
  }

 private:
  static Size bytes_of(const Graph& graph, const Buffer& buffer) {
    switch (buffer.role) {
      case Buffer::Role::Input:
        return extent_of(graph.inputs[buffer.index].type, graph.inputs[buffer.index].strides);
      case Buffer::Role::Output:
        return extent_of(graph[graph.outputs[buffer.index].node].type,
                         graph.outputs[buffer.index].strides);
      case Buffer::Role::Temporary: break;
    }
    return buffer.elements * static_cast<std::int64_t>(size_of(buffer.dtype));
  }

  /// Temporaries in one slot get the same memory.
  std::vector<Device::Allocation> allocate_slots(Symbols symbols) const {
    std::vector<std::int64_t> slot_bytes(plan_.slots);
    for (std::size_t id = 0; id < bytes_.size(); ++id) {
      if (plan_.buffers[id].role != Buffer::Role::Temporary) continue;
      std::int64_t& largest = slot_bytes[plan_.buffers[id].index];
      largest = std::max(largest, bytes_[id].evaluate(symbols));
    }
    std::vector<Device::Allocation> slots;
    for (const std::int64_t size : slot_bytes) slots.push_back(device_->allocate(size));
    return slots;
  }

  Indices indices_for(Symbols symbols) const {
    std::int64_t largest = 0;
    for (const Size& size : bytes_) largest = std::max(largest, size.evaluate(symbols));
    for (std::size_t step = 0; step < plan_.steps.size(); ++step) {
      if (const auto* kernel = std::get_if<loops::Kernel>(&plan_.steps[step]))
        largest = std::max(largest, largest_count(*kernel, mappings_[step], symbols));
    }
    return largest > options_.narrow_limit ? Indices::Wide : Indices::Narrow;
  }

  Module& module_for(Indices indices) const {
    std::shared_ptr<Module>& module = modules_[indices];
    if (module) return *module;
    const bool has_calls = std::ranges::any_of(plan_.steps, [](const loops::Step& step) {
      return std::holds_alternative<loops::Call>(step);
    });
    Source source{fmt::format("{}{}\n{}", prelude_text, has_calls ? library_text : "",
                              write_kernels(indices))};
    for (std::size_t step = 0; step < plan_.steps.size(); ++step)
      source.kernels.push_back(kernel_name(step));
    plant(options_.fault, source.text);
    module = device_->load(source);
    return *module;
  }

  std::string write_kernels(Indices indices) const {
    std::string text =
        fmt::format("typedef {} index;\n", indices == Indices::Wide ? "int64" : "int");
    for (std::size_t step = 0; step < plan_.steps.size(); ++step) {
      const std::string name = kernel_name(step);
      const auto* kernel = std::get_if<loops::Kernel>(&plan_.steps[step]);
      text += "\n" + (kernel ? emit_kernel(name, plan_, *kernel, mappings_[step], symbol_count_)
                             : emit_call(name, std::get<loops::Call>(plan_.steps[step])));
    }
    return text;
  }

  void launch_kernel(std::size_t step, const std::vector<Address>& addresses, Symbols symbols,
                     Module& module) const {
    const Mapping& mapping = mappings_[step];
    const auto& kernel = std::get<loops::Kernel>(plan_.steps[step]);
    Launch launch = shape_launch(kernel, mapping, symbols);
    if (launch.blocks == 0) return;
    launch.kernel = kernel_name(step);
    for (const loops::BufferId id : mapping.buffers) launch.arguments.push_back(addresses[id]);
    launch.arguments.insert(launch.arguments.end(), symbols.begin(),
                            symbols.begin() + symbol_count_);
    if (!mapping.may_split) return module.launch(launch);

    const std::int64_t room =
        module.capacity(launch.kernel, launch.threads) / (launch.blocks * launch.threads);
    const std::int64_t splits = count_splits(kernel, mapping, symbols, options_.split_from, room);
    launch.splits = splits;
    const std::int64_t points = launch.blocks * launch.threads / mapping.team;
    const Device::Allocation partials =
        device_->allocate(splits > 1 ? mapping.folds * splits * points * partial_bytes : 0);
    launch.arguments.insert(launch.arguments.end(), {*partials, splits, 0});
    for (int phase = splits > 1 ? 0 : mapping.loops; phase <= mapping.loops; ++phase) {
      launch.arguments.back() = phase;
      if (phase == mapping.loops) launch.splits = 1;
      module.launch(launch);
    }
  }

  std::shared_ptr<Device> device_;
  Options options_;
  int symbol_count_;
  loops::Plan plan_;
  /// For each buffer, and for each step.
  Sizes bytes_;
  std::vector<Mapping> mappings_;
  mutable std::map<Indices, std::shared_ptr<Module>> modules_;
};

}  // namespace

std::unique_ptr<Executable> compile(const Graph& graph, const Options& options,
                                    std::shared_ptr<Device> device) {
  return std::make_unique<Kernels>(graph, options, std::move(device));
}

}  // namespace conformance::compiler::cuda
