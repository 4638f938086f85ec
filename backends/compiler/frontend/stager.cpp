#include "backends/compiler/frontend/stager.h"

#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "backends/compiler/errors.h"
#include "backends/compiler/ir/arithmetic.h"
#include "backends/compiler/passes/partition.h"

namespace conformance::compiler::frontend {
namespace {

bool is_set(const Frame& frame, Slot flag) { return *frame.array(flag).data() != std::byte{0}; }

struct Launch {
  std::shared_ptr<const Executable> executable;
  std::vector<Slot> inputs;
  std::vector<Layout> outputs;
  decltype(Options::lender) lender;

  std::shared_ptr<Memory> memory_of(std::size_t bytes, const std::shared_ptr<Space>& space) const {
    return lender ? Memory::borrow(lender(bytes), bytes) : std::make_shared<Memory>(bytes, space);
  }

  bool operator()(Frame& frame) const {
    const std::shared_ptr<Space> space = executable->space();
    std::vector<const void*> sources;
    sources.reserve(inputs.size());
    for (const Slot slot : inputs) sources.push_back(frame.array(slot).data_in(space));
    std::vector<void*> targets;
    for (const Layout& layout : outputs) {
      Array array{nullptr, layout.dtype, evaluate(layout.sizes, frame.symbols),
                  evaluate(layout.strides, frame.symbols)};
      array.memory = memory_of(byte_extent(array), space);
      targets.push_back(array.data_in(space));
      frame.slots.emplace_back(std::move(array));
    }
    executable->run(sources, targets, frame.symbols);
    return true;
  }
};

}  // namespace

Value apply_bits(Value value, const Layout& layout) {
  const Value conjugated = layout.conj ? conj(value) : value;
  return layout.neg ? -conjugated : conjugated;
}

Value Stager::load(Slot slot, const Layout& layout) {
  const Value input = builder_.input(layout.type(), layout.strides);
  places_[input.id()] = {slot, layout.strides};
  return apply_bits(input, layout);
}

Value Stager::load(const Number& number) {
  const DType dtype = widest_dtype(number.value.category());
  if (!number.slot) return builder_.constant({dtype}, number.value);
  const Slot slot = *number.slot;
  return load(recording_.define(fmt::format("${} as a tensor", slot),
                                [slot, dtype](const Frame& frame) {
                                  return make_array({{}, {dtype, std::vector{frame.number(slot)}}});
                                }),
              {dtype});
}

Value Stager::load(const DenseTensor& constant) {
  const Sizes sizes(constant.sizes.begin(), constant.sizes.end());
  const Slot slot =
      recording_.define("constant", [array = make_array(constant)](const Frame&) { return array; });
  return load(slot, {constant.dtype(), sizes, row_major_strides(sizes)});
}

Slot Stager::slot_of(const Number& number) {
  if (number.slot) return *number.slot;
  return recording_.define("constant", [number](const Frame&) { return number.value; });
}

Slot Stager::view(Slot slot, const Layout& layout, bool requires_grad) {
  return recording_.define(fmt::format("${} as {}", slot, layout), [=](const Frame& frame) {
    return Array{frame.array(slot).memory,
                 layout.dtype,
                 evaluate(layout.sizes, frame.symbols),
                 evaluate(layout.strides, frame.symbols),
                 layout.offset.evaluate(frame.symbols),
                 layout.conj,
                 layout.neg,
                 requires_grad};
  });
}

Graph Stager::extract(const std::vector<Request>& requests, std::vector<Slot>& inputs) const {
  std::vector<bool> needed(builder_.size());
  for (const Request& request : requests) needed[request.value.id()] = true;
  for (NodeId id = builder_.size(); id-- > 0;) {
    if (!needed[id] || places_.contains(id)) continue;
    for (const NodeId operand : data_operands(builder_[id])) needed[operand] = true;
  }

  Builder part;
  Values copies(builder_.size());
  for (NodeId id = 0; id < builder_.size(); ++id) {
    if (!needed[id]) continue;
    Node node = builder_[id];
    if (places_.contains(id) || node.primitive == Primitive::Input) {
      copies[id] = part.input(node.type, places_.at(id).strides);
      inputs.push_back(places_.at(id).slot);
    } else if (node.primitive == Primitive::Detach || node.primitive == Primitive::Surrogate) {
      copies[id] = copies[node.operands[0]];
    } else {
      for (NodeId& operand : node.operands) operand = copies[operand].id();
      copies[id] = part.add(std::move(node));
    }
  }
  for (const Request& request : requests) part.output(copies[request.value.id()], request.strides);
  return part.finish();
}

Slot Stager::launch_graph(const std::vector<Request>& requests) {
  const Slot first = recording_.next_slot();
  if (requests.empty()) return first;
  Launch launch{.lender = recording_.options().lender};
  launch.executable = recording_.compile(extract(requests, launch.inputs));
  for (const auto& [value, strides] : requests) {
    const Slot slot = first + static_cast<Slot>(launch.outputs.size());
    launch.outputs.push_back({value.dtype(), value.sizes(), strides});
    if (!is_source(value.primitive())) places_.try_emplace(value.id(), Place{slot, strides});
  }
  std::string description =
      fmt::format("${}..${} from slots {}", first, first + requests.size() - 1, launch.inputs);
  recording_.append({ActionKind::Launch, std::move(description), std::move(launch)});
  return first;
}

Slot Stager::launch(const std::vector<Request>& requests) {
  if (!failed_) return launch_graph(requests);
  std::vector<Request> with_flag = requests;
  with_flag.push_back({std::exchange(failed_, {}), {}});
  const Slot first = launch_graph(with_flag);
  const Slot flag = first + static_cast<Slot>(requests.size());
  if (!recording_.append({ActionKind::Check, fmt::format("${} is false", flag),
                          [flag](Frame& frame) { return !is_set(frame, flag); }})) {
    lessons_.check_at_once = true;
    throw Retrace();
  }
  return first;
}

void Stager::check(Value failed, const std::string& message) {
  const Value any = reshape(reduce(Combiner::Max, failed, all_axes(failed.rank())), {});
  if (!lessons_.check_at_once) {
    failed_ = failed_ ? failed_ | any : any;
  } else if (const Slot flag = launch_graph({{any, {}}}); is_set(recording_.frame(), flag)) {
    throw ProgramError(message);
  }
}

}  // namespace conformance::compiler::frontend
