#include <algorithm>
#include <cctype>
#include <functional>

#include <fmt/format.h>

#include "backends/compiler/lowerings/lowering.h"
#include "backends/compiler/lowerings/pointwise.h"
#include "backends/compiler/lowerings/products.h"
#include "backends/compiler/lowerings/reduction.h"
#include "backends/compiler/lowerings/shapes.h"

namespace conformance::compiler::frontend {
namespace {

/// The labels of each operand. Those of a 0-dim one are empty, even if it is the only operand.
std::vector<std::string_view> terms_of(std::string_view equation) {
  const std::string_view inputs = equation.substr(0, equation.find("->"));
  if (inputs.empty()) return {inputs};
  return words(inputs, ',');
}

/// Spells out each `...` in digits, which are no labels of the user's.
std::string without_ellipsis(const std::string& equation, const Tensors& tensors) {
  constexpr std::string_view dots = "...";
  constexpr std::string_view digits = "0123456789";
  const std::size_t arrow = equation.find("->");
  std::string_view widest;
  std::string spelled;
  std::size_t index = 0;
  for (const std::string_view given : terms_of(equation)) {
    std::string term(given);
    const std::size_t start = term.find(dots);
    if (start != term.npos) term.erase(start, dots.size());
    require(std::ranges::all_of(term, [](unsigned char label) { return std::isalpha(label); }),
            "'{}' has a character that is no label", given);
    if (start != term.npos) {
      require(index < tensors.size() && tensors[index] && tensors[index].rank() >= std::ssize(term),
              "'{}' does not suit its operand", given);
      const std::size_t count = tensors[index].rank() - term.size();
      lower_only_if(count <= digits.size(), "its ellipsis has many axes");
      term.insert(start, digits.substr(digits.size() - count));
      if (count > widest.size()) widest = digits.substr(digits.size() - count);
    }
    spelled += (index++ == 0 ? "" : ",") + term;
  }
  if (arrow == equation.npos) {
    lower_only_if(widest.empty(), "it has an ellipsis and no output");
    return spelled;
  }
  std::string output = equation.substr(arrow);
  if (const std::size_t start = output.find(dots); start != output.npos) {
    output.replace(start, dots.size(), widest);
  }
  return spelled + output;
}

/// Eager's einsum, step by step, as the steps decide the result's strides. Every operand is given
/// the same axes: the output's labels, then those that are summed.
class Einsum {
 public:
  explicit Einsum(Call& call) : call_(call) {
    auto equation = call.get<std::string>("equation", "");
    const Tensors tensors = call.tensors("tensors");
    std::erase(equation, ' ');
    equation = without_ellipsis(equation, tensors);
    const std::size_t arrow = equation.find("->");
    std::string letters = equation.substr(0, arrow);
    std::erase(letters, ',');
    std::ranges::sort(letters);
    if (arrow != std::string::npos) {
      labels_ = equation.substr(arrow + 2);
    } else {
      std::ranges::copy_if(letters, std::back_inserter(labels_),
                           [&](char label) { return std::ranges::count(letters, label) == 1; });
    }
    for (const char label : labels_) {
      require(letters.find(label) != std::string::npos && std::ranges::count(labels_, label) == 1,
              "its output cannot have the label '{}'", label);
    }
    kept_ = static_cast<int>(labels_.size());
    for (const char label : letters) {
      if (labels_.find(label) == std::string::npos) labels_ += label;
    }
    const std::vector<std::string_view> terms = terms_of(equation);
    require(terms.size() == tensors.size(), "it has {} operands for {} terms", tensors.size(),
            terms.size());
    for (std::size_t index = 0; index < terms.size(); ++index)
      operands_.push_back(aligned(tensors[index], terms[index]));
  }

  Tensor evaluate() {
    Axes summed = all_axes(static_cast<int>(labels_.size()));
    summed.erase(summed.begin(), summed.begin() + kept_);
    Tensor result = operands_[0];
    if (operands_.size() == 1) {
      if (summed.empty()) return result;
      const DType dtype = is_inexact(result.dtype()) ? result.dtype() : DType::Int64;
      return squeezed(summed_over(result, summed, dtype), summed);
    }
    for (auto next = operands_.begin() + 1; next != operands_.end(); ++next) {
      Axes last_seen = summed;
      std::erase_if(last_seen, [&](int axis) {
        return std::any_of(next + 1, operands_.end(),
                           [&](Tensor later) { return later.sizes()[axis] != 1; });
      });
      const bool earlier_require_grad =
          std::any_of(operands_.begin(), next, std::mem_fn(&Tensor::requires_grad));
      result = contract(result, *next, last_seen, {next->requires_grad(), earlier_require_grad});
    }
    // Unlike a squeeze, a view gives new strides to the axes of one element.
    return summed.empty() ? result : reshaped(result, without_axes(result.sizes(), summed));
  }

 private:
  Tensor aligned(Tensor tensor, std::string_view given) const {
    std::string term(given);
    require(tensor && tensor.rank() == std::ssize(term), "'{}' does not suit its operand", term);
    for (std::size_t second = 0; second < term.size(); ++second) {
      const std::size_t first = term.find(term[second]);
      if (first == second) continue;
      require(tensor.guards().unify(tensor.sizes()[first], tensor.sizes()[second]),
              "'{}' has two sizes", term[first]);
      tensor = diagonal_of(tensor, 0, static_cast<int>(first), static_cast<int>(second));
      term += term[first];
      term.erase(second, 1).erase(first, 1);
      second = 0;
    }
    Axes axes;
    for (const char label : labels_) {
      if (term.find(label) == std::string::npos) {
        tensor = unsqueezed(tensor, tensor.rank());
        term += label;
      }
      axes.push_back(static_cast<int>(term.find(label)));
    }
    return permuted(tensor, axes);
  }

  static Tensor summed_over(Tensor tensor, const Axes& axes, DType dtype) {
    if (axes.empty()) return tensor;
    return tensor.scope().make(
        convert(sum_over(widened(convert(tensor.value(), dtype)), axes), dtype));
  }

  /// `crosses` says, for each side, whether the other requires a gradient, so that it is saved.
  Tensor contract(Tensor left, Tensor right, const Axes& summed, std::array<bool, 2> crosses) {
    const auto save = [&](Tensor first, Tensor second) {
      if (crosses[0]) call_.also_saved.push_back(first);
      if (crosses[1]) call_.also_saved.push_back(second);
    };
    Guards& guards = left.guards();
    broadcast_sizes(guards, left.sizes(), right.sizes());
    const auto where = [&](Axes axes, bool in_left, bool in_right) {
      std::erase_if(axes, [&](int axis) {
        return (left.sizes()[axis] != 1) != in_left || (right.sizes()[axis] != 1) != in_right;
      });
      return axes;
    };
    const auto accumulated = [](Tensor tensor) {
      return is_inexact(tensor.dtype()) ? tensor.dtype() : DType::Int64;
    };
    const Axes inner = where(summed, true, true);
    const Axes right_only = where(summed, false, true);
    left = summed_over(left, where(summed, true, false), accumulated(left));
    right = summed_over(right, right_only, accumulated(right));
    if (inner.empty()) {
      save(left, right);
      const Pointwise in({left, right});
      return in.result(in[0] * in[1]);
    }

    const Axes all = all_axes(left.rank());
    Axes batch;
    Axes rows;
    Axes columns;
    for (const int axis : all) {
      if (std::ranges::count(inner, axis) > 0) continue;
      (left.sizes()[axis] == 1 ? columns : right.sizes()[axis] == 1 ? rows : batch).push_back(axis);
    }
    if (!rows.empty() && !columns.empty() && columns.back() < rows.front()) {
      std::swap(left, right);
      std::swap(rows, columns);
      std::swap(crosses[0], crosses[1]);
    }
    const auto order = [](std::initializer_list<Axes> groups) {
      Axes axes;
      for (const Axes& group : groups) axes.insert(axes.end(), group.begin(), group.end());
      return axes;
    };
    const auto grouped = [&](Tensor tensor, const Axes& first, const Axes& second,
                             const Axes& absent) {
      const Sizes& sizes = tensor.sizes();
      return reshaped(
          permuted(tensor, order({batch, first, second, absent})),
          {count_over(sizes, batch), count_over(sizes, first), count_over(sizes, second)});
    };
    const Tensor first = grouped(left, rows, inner, columns);
    const Tensor second = grouped(right, inner, columns, rows);
    save(first, second);
    const Value matrix = matrix_product(guards, first.value(), second.value());
    const Axes result_order = order({batch, rows, inner, columns});
    Sizes sizes;
    for (const int axis : result_order) {
      const Size& size = left.sizes()[axis] == 1 ? right.sizes()[axis] : left.sizes()[axis];
      sizes.push_back(std::ranges::count(inner, axis) > 0 ? 1 : size);
    }
    return permuted(left.scope().make(reshape(convert(matrix, left.dtype()), sizes)),
                    inverse(result_order));
  }

  Call& call_;
  std::string labels_;
  int kept_ = 0;
  Tensors operands_;
};

Tensor lower_einsum(Call& call) { return Einsum(call).evaluate(); }

constexpr Lowering table[] = {{"einsum", "equation tensors", lower_einsum}};

}  // namespace

std::span<const Lowering> einsum_lowerings() { return table; }

}  // namespace conformance::compiler::frontend
