#include "backends/compiler/loops/plan.h"

#include <utility>

namespace conformance::compiler::loops {

const Affine* Statement::affine() const {
  if (const auto* evaluate = std::get_if<Evaluate>(&operation)) return &evaluate->value;
  if (const auto* load = std::get_if<Load>(&operation)) return &load->offset;
  if (const auto* store = std::get_if<Store>(&operation)) return &store->offset;
  return nullptr;
}

Affine* Statement::affine() { return const_cast<Affine*>(std::as_const(*this).affine()); }

int Kernel::lane_axis() const {
  switch (lanes) {
    case Lanes::None: return -1;
    case Lanes::Grid: return grid_rank - 1;
    case Lanes::Inner: return rank() - 1;
  }
  return -1;
}

std::vector<BufferId> buffers_of(const Step& step) {
  std::vector<BufferId> buffers;
  if (const auto* call = std::get_if<Call>(&step)) {
    for (const Call::Argument& operand : call->operands) buffers.push_back(operand.view.buffer);
    buffers.push_back(call->result.view.buffer);
    return buffers;
  }
  for (const Section& section : std::get<Kernel>(step).sections) {
    for (const Statement& statement : section.statements) {
      const Operation& operation = statement.operation;
      if (const auto* load = std::get_if<Load>(&operation)) buffers.push_back(load->buffer);
      if (const auto* store = std::get_if<Store>(&operation)) buffers.push_back(store->buffer);
    }
  }
  return buffers;
}

}  // namespace conformance::compiler::loops
