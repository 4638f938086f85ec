#include <algorithm>
#include <cmath>
#include <set>

#include "program/flow/combinator.h"
#include "program/flow/errors.h"
#include "program/flow/expansion.h"

namespace conformance {

using Values = Expansion::Values;

Values Expansion::sweep(const Values& tensors, const Axes& axes,
                        const std::function<Values(const Values&)>& visit,
                        const std::function<std::int64_t(const Argument&)>& stacking_axis) {
  std::set<std::int64_t> lengths;
  for (std::size_t index = 0; index < tensors.size(); ++index) {
    if (axes[index]) lengths.insert(size_of(tensors[index], *axes[index]));
  }
  if (lengths.size() != 1 || lengths.contains(0)) {
    throw FormatLimit(statement_.op + " needs axes of one length, which is not 0");
  }
  const std::int64_t length = *lengths.begin();
  const bool reverse = option_of(statement_, "reverse", false).to_bool();

  std::vector<Values> columns;
  for (std::int64_t round = 0; round < length; ++round) {
    const Argument position = literal(reverse ? length - 1 - round : round);
    Values slices = tensors;
    for (std::size_t index = 0; index < tensors.size(); ++index) {
      if (!axes[index]) continue;
      slices[index] = apply("select", {tensors[index], literal(*axes[index]), position});
    }
    const Values row = visit(slices);
    columns.resize(row.size());
    for (std::size_t index = 0; index < row.size(); ++index) columns[index].push_back(row[index]);
  }

  Values stacked;
  for (Values& column : columns) {
    if (reverse) std::ranges::reverse(column);
    stacked.push_back(apply("stack", {{column}}, {{"dim", literal(stacking_axis(column[0]))}}));
  }
  return stacked;
}

Values Expansion::while_loop() {
  Values carried = passed_;
  Machine& machine = walker_.machine_;
  while (machine.truth(call(carried, 1).front().as<Variable>()->name, statement_)) {
    carried = call(carried, count_, 1);
  }
  // Even after no round at all, the results are new tensors.
  for (std::size_t index = 0; index < count_; ++index) {
    if (carried[index] == passed_[index]) carried[index] = apply("clone", {carried[index]});
  }
  return carried;
}

Values Expansion::scan() {
  Argument carry = passed_[0];
  const std::int64_t dim = option_of(statement_, "dim", 0).to_int();
  const std::int64_t axis = dim < 0 ? dim + kind_of(passed_[1]).rank : dim;
  const auto step = [&](const Values& slices) {
    const Values next = call({carry, slices[0]}, 2);
    carry = next[0];
    return Values{next[1]};
  };
  const Values rows = sweep({passed_[1]}, {dim}, step, [&](const Argument& row) {
    return axis <= kind_of(row).rank ? axis : 0;
  });
  return {carry, rows[0]};
}

Values Expansion::associative_scan() {
  const std::int64_t dim = option_of(statement_, "dim", 0).to_int();
  Values total;
  const auto step = [&](const Values& slices) {
    const bool is_first = total.empty();
    total.insert(total.end(), slices.begin(), slices.end());
    if (!is_first) total = call(total, count_);
    return total;
  };
  return sweep(passed_, Axes(count_, dim), step, [&](const Argument&) { return dim; });
}

Values Expansion::map() {
  Axes axes(passed_.size());
  axes[0] = 0;
  return sweep(
      passed_, axes, [&](const Values& slices) { return call(slices, count_); },
      [](const Argument&) { return 0; });
}

Values Expansion::vmap() {
  Axes axes(passed_.size(), 0);
  if (const Argument* in_dims = statement_.keyword("in_dims")) {
    std::ranges::transform(*in_dims->as<Argument::List>(), axes.begin(), [](const Argument& axis) {
      return axis.as<None>() ? std::nullopt : std::optional(axis.as<Scalar>()->to_int());
    });
  }
  return sweep(
      passed_, axes, [&](const Values& slices) { return call(slices, count_); },
      [&](const Argument&) { return option_of(statement_, "out_dims", 0).to_int(); });
}

/// The helper is elementwise, so one call on all the scores stands for a call on each.
Argument Expansion::flex_attention() {
  constexpr std::int64_t rank = 4;
  const Argument& query = passed_[0];
  const Scalar usual_scale = 1 / std::sqrt(static_cast<double>(size_of(query, rank - 1)));
  const Argument keys = apply("transpose", {passed_[1], literal(-2), literal(-1)});
  Values arguments = {apply("mul", {apply("matmul", {query, keys}),
                                    literal(option_of(statement_, "scale", usual_scale))})};
  for (std::int64_t axis = 0; axis < rank; ++axis) {
    Shape sizes(rank, 1);
    sizes[axis] = size_of(arguments[0], axis);
    arguments.push_back(
        apply("view", {apply("arange", {literal(sizes[axis])}), integer_list(sizes)}));
  }
  const Argument weights = apply("softmax", {call(arguments, 1).front(), literal(-1)});
  return apply("matmul", {weights, passed_[2]});
}

}  // namespace conformance
