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
class Kernels {
 public:
  Kernels(const Graph& graph, const Options& options, std::shared_ptr<Device> device)
      : device_(std::move(device)),
        split_from_(options.split_from),
        symbol_count_(count_symbols(graph)) {
    loops::ScheduleOptions schedule = options.schedule;
    schedule.tasks = false;
    plan_ = loops::schedule(graph, schedule);
    if (options.verify) loops::verify(plan_);
    if (options.emit == "loops") options.print(format_as(plan_));
    for (const Buffer& buffer : plan_.buffers) bytes_.push_back(bytes_of(graph, buffer));

    Source source = write_source();
    if (!options.fault.empty()) plant(options.fault, source.text);
    if (options.emit == "cuda") options.print(source.text);
    if (!source.kernels.empty()) module_ = device_->load(source);
  }

  Device& device() const { return *device_; }
  const std::vector<Buffer>& buffers() const { return plan_.buffers; }
  std::size_t bytes(std::size_t buffer, Symbols symbols) const {
    return std::max<std::int64_t>(bytes_[buffer].evaluate(symbols), 0);
  }

  /// Temporaries in one slot get the same memory.
  std::vector<Device::Memory> allocate(Symbols symbols) const {
    std::vector<std::size_t> slot_bytes(plan_.slots);
    for (std::size_t id = 0; id < bytes_.size(); ++id) {
      if (plan_.buffers[id].role != Buffer::Role::Temporary) continue;
      std::size_t& largest = slot_bytes[plan_.buffers[id].index];
      largest = std::max(largest, bytes(id, symbols));
    }
    std::vector<Device::Memory> slots;
    for (const std::size_t size : slot_bytes) slots.push_back(device_->allocate(size));
    std::vector<Device::Memory> memory;
    for (const Buffer& buffer : plan_.buffers) {
      memory.push_back(buffer.role == Buffer::Role::Temporary
                           ? slots[buffer.index]
                           : device_->allocate(bytes(memory.size(), symbols)));
    }
    return memory;
  }

  void launch(const std::vector<Device::Memory>& memory, Symbols symbols) const {
    std::vector<Address> addresses;
    for (const Device::Memory& each : memory) addresses.push_back(*each);
    for (std::size_t step = 0; step < plan_.steps.size(); ++step) {
      if (const auto* call = std::get_if<loops::Call>(&plan_.steps[step])) {
        launch_call(kernel_name(step), *call, addresses, symbols, *device_, *module_);
      } else {
        launch_kernel(step, addresses, symbols);
      }
    }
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

  Source write_source() {
    std::int64_t largest = 0;
    for (const Size& size : bytes_) largest = std::max(largest, size.constant());
    Source source;
    bool has_calls = false;
    for (const loops::Step& step : plan_.steps) {
      const std::string& name = source.kernels.emplace_back(kernel_name(source.kernels.size()));
      const auto* kernel = std::get_if<loops::Kernel>(&step);
      mappings_.push_back(
          kernel ? map_kernel(*kernel, symbol_count_ > 0 ? -1 : largest, split_from_) : Mapping{});
      source.text +=
          "\n" + (kernel ? emit_kernel(name, plan_, *kernel, mappings_.back(), symbol_count_)
                         : emit_call(name, std::get<loops::Call>(step)));
      has_calls |= kernel == nullptr;
    }
    source.text = fmt::format("{}{}{}", prelude_text, has_calls ? library_text : "", source.text);
    return source;
  }

  void launch_kernel(std::size_t step, const std::vector<Address>& addresses,
                     Symbols symbols) const {
    const Mapping& mapping = mappings_[step];
    Launch launch =
        shape_launch(std::get<loops::Kernel>(plan_.steps[step]), mapping, symbols, split_from_);
    if (launch.blocks == 0) return;
    launch.kernel = kernel_name(step);
    for (const loops::BufferId id : mapping.buffers) launch.arguments.push_back(addresses[id]);
    launch.arguments.insert(launch.arguments.end(), symbols.begin(),
                            symbols.begin() + symbol_count_);
    if (!mapping.may_split) return module_->launch(launch);

    const std::int64_t splits = launch.splits;
    const std::int64_t points = launch.blocks * launch.threads / mapping.team;
    const Device::Memory partials =
        device_->allocate(splits > 1 ? mapping.folds * splits * points * partial_bytes : 0);
    launch.arguments.insert(launch.arguments.end(), {*partials, splits, 0});
    for (int phase = splits > 1 ? 0 : mapping.loops; phase <= mapping.loops; ++phase) {
      launch.arguments.back() = phase;
      if (phase == mapping.loops) launch.splits = 1;
      module_->launch(launch);
    }
  }

  std::shared_ptr<Device> device_;
  std::int64_t split_from_;
  int symbol_count_;
  loops::Plan plan_;
  /// For each buffer, and for each step.
  Sizes bytes_;
  std::vector<Mapping> mappings_;
  std::shared_ptr<Module> module_;
};

class DeviceExecutable final : public Executable {
 public:
  DeviceExecutable(const Graph& graph, const Options& options, std::shared_ptr<Device> device)
      : kernels_(std::make_shared<Kernels>(graph, options, std::move(device))),
        on_run_(options.on_run) {}

  void run(std::span<const void* const> inputs, std::span<void* const> outputs,
           Symbols symbols) const override {
    Device& device = kernels_->device();
    const std::vector<Buffer>& buffers = kernels_->buffers();
    const std::vector<Device::Memory> memory = kernels_->allocate(symbols);
    for (std::size_t id = 0; id < buffers.size(); ++id) {
      if (buffers[id].role != Buffer::Role::Input) continue;
      device.upload(*memory[id], inputs[buffers[id].index], kernels_->bytes(id, symbols));
    }
    kernels_->launch(memory, symbols);
    for (std::size_t id = 0; id < buffers.size(); ++id) {
      if (buffers[id].role != Buffer::Role::Output) continue;
      device.download(outputs[buffers[id].index], *memory[id], kernels_->bytes(id, symbols));
    }
    if (on_run_) {
      on_run_([kernels = kernels_, memory, values = std::vector(symbols.begin(), symbols.end())] {
        kernels->launch(memory, values);
      });
    }
  }

 private:
  std::shared_ptr<const Kernels> kernels_;
  std::function<void(std::function<void()>)> on_run_;
};

}  // namespace

std::unique_ptr<Executable> compile(const Graph& graph, const Options& options,
                                    std::shared_ptr<Device> device) {
  return std::make_unique<DeviceExecutable>(graph, options, std::move(device));
}

}  // namespace conformance::compiler::cuda
