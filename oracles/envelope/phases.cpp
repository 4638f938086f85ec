#include "oracles/envelope/phases.h"

#include "oracles/envelope/lines.h"

namespace conformance::envelope {
namespace {

Lines along(const Ensemble& matrices, std::int64_t axis) {
  return {matrices.eager.sizes, std::array{axis}};
}

void turn(Numbers& values, const Lines& lines, std::size_t line, Number phase) {
  for (const std::int64_t step : lines.steps) values[lines.starts[line] + step] *= phase;
}

}  // namespace

bool has_phases(const KernelCall& call) {
  return call.name == "_linalg_svd" || call.name == "_linalg_eigh";
}

void align_phases(KernelCall& call) {
  const bool is_svd = call.name == "_linalg_svd";
  Ensemble& left = call.results.at(is_svd ? 0 : 1);
  if (left.size() == 0) return;
  Ensemble& right = call.results.back();
  const Lines columns = along(left, -2);
  const Lines rows = along(right, -1);
  const Numbers eager = numbers_of(left.eager.data);
  for (std::size_t run = 0; run < run_count; ++run) {
    for (std::size_t column = 0; column < columns.starts.size(); ++column) {
      Number overlap;
      for (const std::int64_t step : columns.steps) {
        const std::int64_t position = columns.starts[column] + step;
        overlap += std::conj(left.runs[run][position]) * eager[position];
      }
      const Number phase = overlap == 0.0 ? 1.0 : overlap / std::abs(overlap);
      turn(left.runs[run], columns, column, phase);
      if (is_svd && column < rows.starts.size())
        turn(right.runs[run], rows, column, std::conj(phase));
    }
  }
}

}  // namespace conformance::envelope
