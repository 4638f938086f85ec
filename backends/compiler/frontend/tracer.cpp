#include "backends/compiler/frontend/tracer.h"

#include <algorithm>
#include <cstring>

#include <fmt/format.h>

#include "backends/compiler/errors.h"
#include "backends/compiler/faults.h"
#include "backends/compiler/frontend/keeper.h"
#include "backends/compiler/frontend/symbolic_machine.h"
#include "program/flow/errors.h"
#include "program/flow/walker.h"

namespace conformance::compiler::frontend {
namespace {

/// One attempt at tracing a call.
class Tracer {
 public:
  Tracer(Source& source, Frame& frame, Lessons& lessons, Variant& variant)
      : source_(source),
        variant_(variant),
        recording_(source.options, variant.is_interpreted ? nullptr : &source.graphs,
                   Phase::Forward, frame),
        guards_(recording_, source.variation, lessons),
        stager_(recording_, variant.builder, lessons),
        scope_(recording_, guards_, stager_),
        state_{scope_, variant.tape},
        machine_(state_),
        walker_(machine_, {.grad = frame.grad_enabled}) {}

  void run() {
    bind_arguments();
    try {
      walker_.run(source_.function.body);
    } catch (const ProgramError&) {
      write_back(stager_.launch(pending_writes()));
      throw;
    } catch (const PythonError& error) {
      write_back(stager_.launch(pending_writes()));
      throw ProgramError(fmt::format("{}: {}", error.type, error.what()));
    }
    finish();
  }

 private:
  void bind_arguments() {
    const std::vector<Aliasing> aliasing = recording_.frame().aliasing;
    const bool grad_enabled = recording_.frame().grad_enabled;
    recording_.append({ActionKind::GuardGradMode,
                       grad_enabled ? "grad mode is on" : "grad mode is off",
                       [=](Frame& frame) { return frame.grad_enabled == grad_enabled; }});
    recording_.append({ActionKind::GuardAliasing, "arguments overlap as they did",
                       [=](Frame& frame) { return frame.aliasing == aliasing; }});
    for (Slot slot = 0; slot < std::ssize(aliasing); ++slot) {
      const auto [same_tensor, same_memory] = aliasing[slot];
      arguments_.push_back(
          same_tensor != slot
              ? arguments_[same_tensor]
              : bind(slot, same_memory != slot ? arguments_[same_memory] : Tensor()));
      state_.variables[source_.arguments[slot]] = arguments_.back();
    }
  }

  Tensor bind(Slot slot, Tensor neighbour) {
    if (std::holds_alternative<Scalar>(recording_.frame().slots[slot])) {
      return scope_.make(guards_.observe_number(slot));
    }
    const Tensor tensor = scope_.load(slot, guards_.observe_array(slot), neighbour);
    tensor->storage->is_argument = true;
    if (recording_.frame().array(slot).requires_grad) {
      tensor->is_leaf = true;
      tensor->history = state_.tape.add(
          {.leaf = Leaf{slot, tensor.value(), preserved_strides(guards_, tensor.layout())}});
    }
    return tensor;
  }

  std::vector<const Storage*> written_arguments() {
    std::vector<const Storage*> written;
    for (const Storage& storage : scope_.storages()) {
      if (storage.is_argument && storage.version > 0) written.push_back(&storage);
    }
    return written;
  }

  std::vector<Request> pending_writes() {
    std::vector<Request> requests;
    for (const Storage* storage : written_arguments()) {
      const TensorState& root = *storage->roots.front();
      requests.push_back(storage->flat ? Request{storage->flat, {1}}
                                       : Request{apply_bits(root.value, root.layout),
                                                 preserved_strides(guards_, root.layout)});
    }
    return requests;
  }

  /// Copies the results of `pending_writes`, which start at `source`, to the arguments.
  void write_back(Slot source) {
    for (const Storage* storage : written_arguments()) {
      const Slot target = *storage->slot;
      const bool whole = static_cast<bool>(storage->flat);
      const bool grows = storage->has_grown;
      recording_.append(
          {ActionKind::WriteBack, fmt::format("${} to ${}", source, target), [=](Frame& frame) {
             Memory& memory = *frame.array(target).memory;
             if (grows) memory.grow(frame.array(source).memory->size());
             if (whole) {
               std::memcpy(memory.mutable_data(), frame.array(source).data(), memory.size());
             } else {
               copy_elements(frame.array(source), frame.array(target));
             }
             return true;
           }});
      ++source;
    }
  }

  void close_tape(const Tensors& outputs) {
    Tape& tape = state_.tape;
    for (const Tensor output : outputs) {
      const bool differentiable = output.requires_grad();
      tape.outputs.push_back(differentiable ? TapedOutput{output.value(), output.history()}
                                            : TapedOutput{});
      if (differentiable && output->split_at) {
        tape.outputs.back().history = tape.add(
            {.parents = {*output.history()}, .saved = {{output->storage, *output->split_at}}});
      }
    }
    tape.forward_end = variant_.builder.size();
  }

  void note_side_effects() {
    if (walker_.modes().grad != recording_.frame().grad_enabled) {
      variant_.leaves_grad_enabled = walker_.modes().grad;
    }
    for (const std::string& name : rebound_in(source_.function.body)) {
      if (std::ranges::count(source_.arguments, name) == 0 ||
          std::ranges::count(source_.function.parameters, name) > 0 ||
          walker_.value_of(name) == variable(name)) {
        continue;
      }
      const Tensor value = machine_.tensor(walker_.value_of(name));
      if (!value.is_number()) throw FormatLimit("a function can set state only to a number");
      variant_.state[name] = stager_.slot_of(*value->number);
    }
    if (source_.options.fault != nullptr) plant(*source_.options.fault, variant_);
  }

  void finish() {
    note_side_effects();
    Tensors outputs;
    for (const std::string& name : source_.function.returns) {
      outputs.push_back(machine_.tensor(walker_.value_of(name)));
    }
    close_tape(outputs);

    std::vector<Request> requests = pending_writes();
    std::map<const Storage*, std::size_t> positions;
    for (const Tensor output : outputs) {
      Storage& storage = *output->storage;
      if (output.is_number() || storage.is_argument || positions.contains(&storage)) continue;
      if (const std::optional<Request> request = scope_.materialization(storage)) {
        positions[&storage] = requests.size();
        requests.push_back(*request);
      }
    }
    Keeper keeper(scope_, variant_, outputs);
    keeper.request(requests, positions);

    const Slot first = stager_.launch(requests);
    keeper.keep(first);
    write_back(first);
    for (std::size_t index = 0; index < outputs.size(); ++index) {
      const Tensor output = outputs[index];
      if (output.is_number()) {
        variant_.outputs.push_back(stager_.slot_of(*output->number));
        continue;
      }
      const auto position = positions.find(output->storage);
      const Slot memory = position == positions.end() ? *output->storage->slot
                                                      : first + static_cast<Slot>(position->second);
      variant_.outputs.push_back(
          stager_.view(memory, output.layout(), state_.tape.outputs[index].history.has_value()));
    }
    for (Slot slot = 0; slot < std::ssize(arguments_); ++slot) {
      const Tensor now = state_.variables.at(source_.arguments[slot]);
      if (now != arguments_[slot]) variant_.resized[slot] = stager_.view(slot, now.layout());
    }
    variant_.plan = recording_.finish();
  }

  Source& source_;
  Variant& variant_;
  Recording recording_;
  Guards guards_;
  Stager stager_;
  Scope scope_;
  TraceState state_;
  SymbolicMachine machine_;
  Walker walker_;
  Tensors arguments_;
};

}  // namespace

std::shared_ptr<Variant> trace(Source& source, Frame& frame, bool interpreted) {
  // Each retrace adds a lesson, of which there are only so many.
  Lessons lessons;
  while (true) {
    Frame attempt = frame;
    auto variant = std::make_shared<Variant>();
    variant->is_interpreted = interpreted;
    variant->builder.keeps_roundings_apart =
        frame.grad_enabled || !is_straight_line(source.function);
    try {
      Tracer(source, attempt, lessons, *variant).run();
    } catch (const Retrace&) {
      continue;
    } catch (const FormatLimit& limit) {
      throw ProgramError(limit.what());
    }
    frame = std::move(attempt);
    return variant;
  }
}

}  // namespace conformance::compiler::frontend
