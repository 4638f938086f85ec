#include "backends/compiler/frontend/keeper.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "backends/compiler/faults.h"
#include "backends/compiler/frontend/backward.h"

namespace conformance::compiler::frontend {

Keeper::Keeper(Scope& scope, Variant& variant, const Tensors& outputs)
    : scope_(scope), variant_(variant) {
  for (const Tensor output : outputs) returned_.insert(output->storage);
  const Tape& tape = variant.tape;
  std::vector<bool> reached(tape.histories.size());
  for (const TapedOutput& output : tape.outputs) {
    if (output.history) reached[*output.history] = true;
  }
  for (std::size_t id = reached.size(); id-- > 0;) {
    if (!reached[id]) continue;
    for (const HistoryId parent : tape.histories[id].parents) reached[parent] = true;
    for (const Snapshot& saved : tape.histories[id].saved) saved_by_eager_.insert(saved.storage);
  }
}

const Storage* Keeper::exposure_of(NodeId node) const {
  for (const auto& [storage, position] : results_) {
    const Value contents = storage->flat ? storage->flat : storage->roots.front()->value;
    if (contents.id() == node && !is_source(contents.primitive())) return storage;
  }
  const auto place = scope_.stager.places().find(node);
  if (place == scope_.stager.places().end()) return nullptr;
  const Frame& frame = scope_.recording.frame();
  for (const Storage& storage : scope_.storages()) {
    if (storage.slot && (storage.is_argument || returned_.contains(&storage)) &&
        frame.array(*storage.slot).memory == frame.array(place->second.slot).memory) {
      return &storage;
    }
  }
  return nullptr;
}

bool Keeper::needs_copy(NodeId node) const {
  if (!scope_.recording.options().lender) return false;
  const Storage* storage = exposure_of(node);
  return storage != nullptr && !saved_by_eager_.contains(storage);
}

int Keeper::moves(NodeId node) const {
  if (scope_.stager.places().contains(node)) return needs_copy(node) ? 3 : 1;
  const bool is_returned = std::ranges::count(variant_.tape.outputs, Value(variant_.builder, node),
                                              &TapedOutput::value) > 0;
  return is_returned && !needs_copy(node) ? 1 : 2;
}

void Keeper::request(std::vector<Request>& requests,
                     const std::map<const Storage*, std::size_t>& results) {
  results_ = results;
  saved_ = choose_saved(variant_.tape, scope_.stager, scope_.recording,
                        [&](NodeId node) { return moves(node); });
  for (const NodeId node : saved_) {
    const Value value(variant_.builder, node);
    const bool is_there = scope_.stager.places().contains(node) ||
                          std::ranges::count(requests, value, &Request::value) > 0;
    if (is_there && !needs_copy(node)) continue;
    copies_[node] = requests.size();
    requests.push_back({value, row_major_strides(value.sizes())});
  }
}

void Keeper::keep(Slot first) {
  const auto slot_of = [&](const Storage* storage) -> std::optional<Slot> {
    if (results_.contains(storage)) return first + static_cast<Slot>(results_.at(storage));
    return storage->is_argument || returned_.contains(storage) ? storage->slot : std::nullopt;
  };
  const Options& options = scope_.recording.options();
  for (const NodeId node : saved_) {
    const bool is_copy = copies_.contains(node);
    const Place place = is_copy ? Place{first + static_cast<Slot>(copies_.at(node)),
                                        row_major_strides(variant_.builder[node].type.sizes)}
                                : scope_.stager.places().at(node);
    if (const Storage* exposed = options.lender && !is_copy ? exposure_of(node) : nullptr) {
      variant_.borrowed.insert(slot_of(exposed).value());
    }
    // A snapshot keeps a saved value as it is, whoever writes to its memory before the backward.
    const auto snapshot = [slot = place.slot,
                           is_live = reads_live_memory(options.fault)](const Frame& frame) {
      Array array = frame.array(slot);
      if (!is_live) array.memory = std::make_shared<Memory>(*array.memory);
      return array;
    };
    variant_.saved[node] = {
        scope_.recording.define(fmt::format("${}, saved", place.slot), snapshot), place.strides};
  }

  const auto resolve = [&](std::vector<Snapshot>& snapshots) {
    for (Snapshot& snapshot : snapshots) {
      const Storage* storage = std::exchange(snapshot.storage, nullptr);
      snapshot.overwritten = storage->version != snapshot.version;
      snapshot.exposed = slot_of(storage);
      if (snapshot.exposed) variant_.watched.insert(*snapshot.exposed);
    }
  };
  for (History& history : variant_.tape.histories) {
    resolve(history.saved);
    if (history.eager) resolve(history.eager->snapshots);
  }
}

}  // namespace conformance::compiler::frontend
