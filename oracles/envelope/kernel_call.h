#pragma once

#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "oracles/envelope/ensemble.h"
#include "oracles/envelope/kernel_table.h"
#include "oracles/envelope/trials.h"

namespace conformance::envelope {

/// A tensor or a number whose values a kernel reads.
struct Operand : Ensemble {
  std::string_view parameter;
  /// A Python number, which takes the precision of the tensors beside it.
  bool literal = false;
  /// Its place in the parameter's list, which may hold None too.
  std::size_t item = 0;
  /// For an elementwise kernel, the element that each element of the result reads.
  std::vector<std::int64_t> positions;
};

/// Values for each operand. Null stands for eager's, in its own boolean or integer dtype.
using Arguments = std::vector<const Numbers*>;

/// One kernel call as the rules see it, with libtorch out of sight.
struct KernelCall {
  std::string_view name;
  KernelTraits traits;
  bool in_backward = false;
  /// The axes that its `dim` names, all of them if that is None or empty. They may be negative.
  /// There is no list for a kernel that has no such parameter.
  std::optional<std::vector<std::int64_t>> axes;
  /// The program gets at most one of its results, as from `svdvals`. The rest serve the backward.
  bool hides_results = false;
  /// It is `polygamma` of order 1.
  bool is_trigamma = false;
  Accumulation accumulation;
  std::vector<Operand> operands;
  /// They arrive with eager's values alone.
  std::vector<Ensemble> results;
  /// Runs the kernel in double precision. Gives nothing if that raises or changes a shape.
  std::function<std::optional<std::vector<Numbers>>(const Arguments&)> evaluate;

  Arguments arguments_of_run(std::size_t run) const {
    Arguments arguments;
    arguments.reserve(operands.size());
    for (const Operand& operand : operands) {
      arguments.push_back(operand.runs.empty() ? nullptr : &operand.runs[run]);
    }
    return arguments;
  }

  /// Evaluates the kernel on the clean run's operands, each first changed by
  /// `edit(operand, values)`. The values of a discrete operand start out empty.
  std::optional<std::vector<Numbers>> probe(const auto& edit) const {
    std::vector<Numbers> edited(operands.size());
    Arguments arguments = arguments_of_run(0);
    for (std::size_t index = 0; index < operands.size(); ++index) {
      if (arguments[index]) edited[index] = *arguments[index];
      edit(operands[index], edited[index]);
      if (!edited[index].empty()) arguments[index] = &edited[index];
    }
    return evaluate(arguments);
  }

  Taint first_operand_taint() const {
    Taint taint;
    for (const Operand& operand : operands) taint |= operand.first_taint();
    return taint;
  }

  void taint_results(Taint taint) {
    for (Ensemble& result : results) result.taint_all(taint);
  }
};

}  // namespace conformance::envelope
