#pragma once

#include <functional>
#include <string>

#include "corpus/notation/notation.h"
#include "oracles/judge.h"
#include "oracles/reference.h"
#include "program/edits.h"

namespace conformance::testing {

inline Program program_of(const std::string& notation) {
  Program program = read_notation(notation, 0);
  fit_cotangents(program, trace_reference(program));
  return program;
}

/// Judges a compiler whose results are eager's, changed by `edit`.
inline Judgement judge_edited(const Program& program, const std::function<void(Execution&)>& edit) {
  Outcome outcome{.compiled = run_reference(program)};
  edit(outcome.compiled);
  return judge(program, outcome);
}

/// The elements of one observation.
inline Elements& elements(Execution& run, std::size_t step = 0, std::size_t position = 0) {
  return run.at(step).observations.at(position).values.data;
}

inline void scale(Elements& values, double factor) {
  for (std::int64_t index = 0; index < values.size(); ++index) {
    values.set(index, values.get(index).to_complex() * factor);
  }
}

}  // namespace conformance::testing
