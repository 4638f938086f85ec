#include <optional>

#include "program/flow/construct.h"
#include "reducers/edit.h"

namespace conformance {
namespace {

using enum Construct;

std::optional<Construct> plain_mode(const Statement& statement) {
  const Construct construct = construct_of(statement);
  if (construct == InferenceMode) return NoGrad;
  if (construct != SetGradEnabled) return std::nullopt;
  return statement.arguments[0] == literal(true) ? EnableGrad : NoGrad;
}

}  // namespace

/// Gradients can be turned off in several ways, and most failures do not tell them apart.
void use_plain_modes(Program& program, const Trace& /*trace*/, Sites& sites) {
  for (Function& function : program.functions) {
    for_each_block(function.body, [&](Block& block) {
      // From the end, since a mode without a block takes what follows it for one.
      for (std::ptrdiff_t index = std::ssize(block) - 1; index >= 0; --index) {
        const std::optional<Construct> plain = plain_mode(block[index]);
        if (!plain || !sites.take()) continue;
        std::vector<Block> blocks = std::move(block[index].blocks);
        if (blocks.empty()) {
          blocks.emplace_back(block.begin() + index + 1, block.end());
          block.resize(index + 1);
        }
        block[index] = make_statement(*plain, {}, std::move(blocks));
      }
    });
  }
}

}  // namespace conformance
