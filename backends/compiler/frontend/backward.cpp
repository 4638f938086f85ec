#include "backends/compiler/frontend/backward.h"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "backends/compiler/errors.h"
#include "backends/compiler/passes/differentiate.h"
#include "backends/compiler/passes/partition.h"

namespace conformance::compiler::frontend {
namespace {

constexpr const char* modified_in_place =
    "backward: a tensor that is needed for a gradient has been modified in place";

struct LeafGradient {
  const Leaf* leaf = nullptr;
  Value value;
};

/// Takes the gradients of a break's results to those of its operands. Either may be null.
using Crossing = std::function<Values(const Break&, const Values& cotangents)>;

/// Walks the tape back from the outputs that have a cotangent.
std::vector<LeafGradient> differentiate(const Tape& tape, Builder& builder,
                                        const Values& cotangents,
                                        const std::function<void(const History&)>& visit,
                                        const Crossing& cross) {
  Gradients gradients(builder, tape.forward_end);
  std::vector<bool> reached(tape.histories.size());
  const auto feed = [&](Value node, const std::optional<HistoryId>& history, Value gradient) {
    if (!gradient || !history) return;
    gradients.accumulate(node, convert(gradient, node.dtype()));
    reached[*history] = true;
  };
  const auto gradient_of = [&](Value node) {
    return gradients.of(node) ? gradients.of(node) : like(node, 0);
  };
  for (std::size_t index = 0; index < cotangents.size(); ++index) {
    feed(tape.outputs[index].value, tape.outputs[index].history, cotangents[index]);
  }

  std::vector<LeafGradient> leaves;
  for (std::size_t id = tape.histories.size(); id-- > 0;) {
    if (!reached[id]) continue;
    const History& history = tape.histories[id];
    visit(history);
    for (const HistoryId parent : history.parents) reached[parent] = true;
    if (history.leaf) leaves.push_back({&*history.leaf});
    if (!history.eager) continue;

    const Break& eager = *history.eager;
    gradients.propagate(eager.first_node);
    // Zeros would come back as NaN from an infinite slope, so a result that no gradient has reached
    // gets none. If that is all of them the backward still runs, for the errors that it may raise.
    const bool flows = std::ranges::any_of(
        eager.results, [&](Value result) { return result && gradients.of(result); });
    Values incoming;
    for (std::size_t index = 0; index < eager.results.size(); ++index) {
      const std::optional<HistoryId>& history = eager.result_histories[index];
      const Value result = eager.results[index];
      incoming.push_back(!history || !reached[*history] ? Value()
                         : flows                        ? gradients.of(result)
                                                        : like(result, 0));
    }
    const Values outgoing = cross(eager, incoming);
    for (std::size_t index = 0; index < outgoing.size(); ++index) {
      const Value gradient = outgoing[index];
      const std::optional<HistoryId>& history = eager.operand_histories[index];
      if (flows) feed(eager.operands[index], history, gradient);
      if (gradient && history) reached[*history] = true;
    }
  }
  gradients.propagate(0);
  for (LeafGradient& gradient : leaves) gradient.value = gradient_of(gradient.leaf->value);
  return leaves;
}

bool is_overwritten(const Snapshot& snapshot, const Frame& frame) {
  return snapshot.overwritten ||
         (snapshot.exposed && frame.watches.at(*snapshot.exposed).written_since());
}

/// Runs a break's backward on the slots from `first`, and appends the gradients that it gives.
struct EagerBackwardAction {
  Break eager;
  std::vector<bool> has_cotangent;
  Slot first = 0;
  /// Which operands got a gradient when this was traced.
  std::shared_ptr<std::vector<bool>> expected = std::make_shared<std::vector<bool>>();

  bool operator()(Frame& frame) const {
    std::vector<std::optional<Array>> cotangents;
    Slot next = first;
    for (const bool has : has_cotangent) {
      cotangents.push_back(has ? std::optional(frame.array(next++)) : std::nullopt);
    }
    std::vector<bool> overwritten;
    for (const Snapshot& snapshot : eager.snapshots) {
      overwritten.push_back(is_overwritten(snapshot, frame));
    }
    std::vector<bool> given;
    for (std::optional<Array>& gradient :
         frame.eager_backwards[eager.index](cotangents, overwritten)) {
      given.push_back(gradient.has_value());
      if (gradient) frame.slots.emplace_back(std::move(*gradient));
    }
    if (expected->empty()) *expected = given;
    return given == *expected;
  }
};

class BackwardTracer {
 public:
  BackwardTracer(Source& source, Variant& variant, Frame& frame)
      : variant_(variant),
        recording_(source.options, variant.is_interpreted ? nullptr : &source.graphs,
                   Phase::Backward, frame),
        guards_(recording_, source.variation, lessons_),
        stager_(recording_, variant.builder, lessons_, variant.saved) {}

  /// The cotangents are in the frame's last slots.
  BackwardVariant trace(const std::vector<bool>& given) {
    Values cotangents(given.size());
    Slot next = recording_.next_slot() - static_cast<Slot>(std::ranges::count(given, true));
    for (std::size_t index = 0; index < given.size(); ++index) {
      if (given[index])
        cotangents[index] = load_gradient(next++, variant_.tape.outputs[index].value);
    }
    const std::vector<LeafGradient> leaves = differentiate(
        variant_.tape, variant_.builder, cotangents,
        [&](const History& history) { check_versions(history); },
        [&](const Break& eager, const Values& incoming) { return cross(eager, incoming); });

    std::vector<Request> requests;
    for (const auto& [leaf, value] : leaves) requests.push_back({value, leaf->strides});
    BackwardVariant backward{given};
    Slot slot = stager_.launch(requests);
    for (const LeafGradient& gradient : leaves) backward.gradients[gradient.leaf->slot] = slot++;
    backward.plan = recording_.finish();
    return backward;
  }

 private:
  Value load_gradient(Slot slot, Value of) {
    const Array& array = recording_.frame().array(slot);
    const Shape sizes = evaluate(of.sizes(), recording_.frame().symbols);
    if (array.sizes != sizes || is_complex(array.dtype) != is_complex(of.dtype())) {
      throw ProgramError(fmt::format("backward: a gradient of {}{} does not fit a tensor of {}{}",
                                     array.dtype, array.sizes, of.dtype(), sizes));
    }
    return stager_.load(slot, guards_.observe_array(slot, of.sizes()));
  }

  void check_versions(const History& history) {
    for (const Snapshot& saved : history.saved) {
      if (!saved.overwritten && !saved.exposed) continue;
      recording_.append(
          {ActionKind::CheckVersion,
           saved.exposed ? fmt::format("of ${}", *saved.exposed) : "of an intermediate",
           [saved](Frame& frame) {
             if (!is_overwritten(saved, frame)) return true;
             throw ProgramError(modified_in_place);
           }});
    }
  }

  Values cross(const Break& eager, const Values& incoming) {
    EagerBackwardAction action{eager};
    std::vector<Request> requests;
    for (const Value gradient : incoming) {
      action.has_cotangent.push_back(static_cast<bool>(gradient));
      if (gradient) requests.push_back({gradient, row_major_strides(gradient.sizes())});
    }
    action.first = stager_.launch(requests);
    Slot next = recording_.next_slot();
    recording_.append(
        {ActionKind::Eager, fmt::format("backward of break {}", eager.index), action});
    Values outgoing(eager.operands.size());
    for (std::size_t index = 0; index < outgoing.size(); ++index) {
      if (action.expected->at(index))
        outgoing[index] = load_gradient(next++, eager.operands[index]);
    }
    return outgoing;
  }

  Variant& variant_;
  Lessons lessons_;
  Recording recording_;
  Guards guards_;
  Stager stager_;
};

}  // namespace

std::vector<NodeId> choose_saved(const Tape& tape, const Stager& stager, const Recording& recording,
                                 const std::function<int(NodeId)>& moves) {
  Builder& builder = stager.builder();
  const auto placeholders = [&](const Values& values) {
    Values inputs;
    for (const Value value : values) inputs.push_back(value ? builder.input(value.type()) : value);
    return inputs;
  };
  Values outputs;
  for (const TapedOutput& output : tape.outputs) outputs.push_back(output.value);
  if (std::ranges::count(outputs, Value()) == std::ssize(outputs)) return {};

  JointGraph joint{builder, tape.forward_end};
  const Crossing cross = [&](const Break& eager, const Values& incoming) {
    for (const Value gradient : incoming) {
      if (gradient) joint.backward_outputs.push_back(gradient.id());
    }
    return placeholders(eager.operands);
  };
  for (const LeafGradient& gradient :
       differentiate(tape, builder, placeholders(outputs), [](const History&) {}, cross)) {
    joint.backward_outputs.push_back(gradient.value.id());
  }
  joint.moves = moves;
  joint.symbols = recording.frame().symbols;
  return partition(joint, recording.options().min_cut);
}

void keep_for_backward(const Variant& variant, Frame& frame) {
  for (const Slot slot : variant.watched) {
    frame.watches[slot] = {frame.array(slot).memory, frame.array(slot).memory->version()};
  }
  std::vector<Datum> kept(frame.slots.size(), Scalar());
  for (const auto& [node, place] : variant.saved) kept[place.slot] = frame.slots[place.slot];
  frame.slots = std::move(kept);
}

std::map<Slot, Array> run_backward(Source& source, Variant& variant, Frame frame,
                                   const std::vector<const Array*>& cotangents) {
  // A recomputation may read one of these for a gradient that eager finds without it.
  for (const Slot slot : variant.borrowed) {
    if (frame.watches.at(slot).written_since()) throw ProgramError(modified_in_place);
  }
  std::vector<bool> given;
  for (std::size_t index = 0; index < cotangents.size(); ++index) {
    given.push_back(cotangents[index] != nullptr && variant.tape.outputs[index].history);
    if (given.back()) frame.slots.emplace_back(*cotangents[index]);
  }
  auto backward = std::ranges::find_if(variant.backwards, [&](const BackwardVariant& candidate) {
    return candidate.given == given && replay(candidate.plan, frame);
  });
  if (backward == variant.backwards.end()) {
    backward =
        variant.backwards.insert(backward, BackwardTracer(source, variant, frame).trace(given));
  }
  std::map<Slot, Array> gradients;
  for (const auto& [leaf, slot] : backward->gradients) gradients[leaf] = frame.array(slot);
  return gradients;
}

}  // namespace conformance::compiler::frontend
