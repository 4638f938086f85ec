#include "campaign/suites/operators_suite.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "campaign/workers/reference_link.h"

namespace conformance {

std::vector<SuiteCase> operator_cases(const Setup& setup, const Selection& selection,
                                      const std::function<void(const std::string&)>& note) {
  constexpr Seconds note_interval{10};
  Scratch scratch(setup.scratch_limit);
  const Deadline never;
  ReferenceLink reference(setup, scratch, never);
  std::vector<SuiteCase> cases;
  std::vector<std::string> missing;
  Deadline next_note = Deadline::after(note_interval);
  for (const Operator& row : catalogue()) {
    if (next_note.passed()) {
      note(fmt::format("{} cases generated so far", cases.size()));
      next_note = Deadline::after(note_interval);
    }
    const std::string op(row.name);
    for (const DType dtype : all_dtypes) {
      const std::string cell = fmt::format("{}/{}/", op, dtype);
      if (!row.dtypes.contains(dtype) || !selection.has_cell(op, dtype) ||
          !selection.may_have(cell)) {
        continue;
      }
      auto specimens = reference.specimens(op, dtype);
      if (!specimens || specimens->empty()) {
        missing.push_back(fmt::format("{}/{}", op, dtype));
        continue;
      }
      for (auto& [aspect, program] : *specimens) {
        cases.push_back({.name = cell + std::string(name_of(aspect)),
                         .op = op,
                         .dtype = dtype,
                         .program = std::move(program),
                         .without_gradients = WithoutGradients::Skip});
      }
    }
  }
  if (!missing.empty()) {
    note(fmt::format("no case that eager runs was found for {}", fmt::join(missing, ", ")));
  }
  return cases;
}

}  // namespace conformance
