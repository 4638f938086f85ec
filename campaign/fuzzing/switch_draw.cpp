#include "campaign/fuzzing/switch_draw.h"

#include <iterator>

namespace conformance {

Switches SwitchDraw::draw(const Declaration& declaration, std::uint64_t seed,
                          std::uint64_t index) const {
  // The generator begins with the same draw, so the case has the rest of that profile too.
  SeededChoices choices(seed, index);
  const auto& declared = declaration.switches;
  if (declared.empty() || !swarm_.draw(choices).happens(Chance::DeclaredSwitches)) return {};
  // Most have no bearing on any one program, and reduction drops those.
  Switches switches;
  for (int count = choices.pick({2, 4, 8, 12}); count > 0; --count) {
    const auto& [name, values] =
        *std::next(declared.begin(), choices.between(0, std::ssize(declared) - 1));
    switches[name] = choices.pick(values);
  }
  return switches;
}

}  // namespace conformance
