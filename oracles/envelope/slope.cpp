#include "oracles/envelope/slope.h"

#include "oracles/envelope/shadow.h"
#include "oracles/torch/interpreter.h"
#include "program/catalogue.h"
#include "program/running_statistics.h"

namespace conformance::envelope {
namespace {

/// Running statistics pass on no gradient. An embedding can be asked to give none to its padding,
/// or to scale it by how often an index occurs. A Hermitian `pinv` reads one triangle, and has
/// the gradient of the whole.
bool departs_from_slope(const Statement& statement) {
  const std::string_view name = base_name(statement.op);
  const std::vector<Argument>& arguments = statement.arguments;
  if (name == "embedding") return arguments.size() > 2 || !statement.keywords.empty();
  if (name.ends_with("pinv")) {
    const Argument* hermitian = statement.keyword("hermitian");
    return (hermitian ? *hermitian : arguments.back()) == literal(true);
  }
  if (name != "embedding_bag") return !updated_statistics(statement).empty();
  return statement.keyword("scale_grad_by_freq") ||
         (arguments.size() > 3 && arguments[3] == literal(true));
}

double real_product(Number left, Number right) { return (std::conj(left) * right).real(); }

bool carries_gradient(const bridge::Value& value) {
  return value.isTensor() && value.toTensor().requires_grad();
}

/// An inexact value that autograd takes for a constant.
bool is_untracked(const bridge::Value& value) {
  if (!value.isTensor()) return value.isDouble() || value.isComplexDouble();
  const at::Tensor& tensor = value.toTensor();
  return (tensor.is_floating_point() || tensor.is_complex()) && !tensor.requires_grad();
}

/// Eager, with a shadow whose runs lie along a line through the inputs.
class Prober : public bridge::Interpreter {
 public:
  struct Seen {
    Ensemble values;
    bool requires_grad;
  };

  using Interpreter::Interpreter;

  /// Returns the direction that was really taken: rounding swallows a step from a huge value.
  Numbers displace(const std::string& leaf, Numbers direction) {
    Ensemble values = shadow_.read(tensor(leaf));
    for (std::size_t run = 1; run < run_count; ++run) {
      for (std::size_t index = 0; index < direction.size(); ++index) {
        values.runs[run][index] += displacements[run] * direction[index];
      }
    }
    shadow_.memory().write(tensor(leaf), values);
    for (std::size_t index = 0; index < direction.size(); ++index) {
      const Number step = values.runs[1][index] - values.runs[2][index];
      if (std::isfinite(std::abs(step))) direction[index] = step / (2 * displacements[1]);
    }
    return direction;
  }

  Ensemble read(const std::string& name) { return shadow_.read(tensor(name)); }

  /// The next step's record, and what the runs make of each of its observations.
  std::pair<StepRecord, std::vector<Seen>> observe_next() {
    seen_.clear();
    StepRecord record = steps().run_next();
    return {std::move(record), std::move(seen_)};
  }

  /// Whether a statement such as `detach` has passed on values without their gradient.
  bool gradient_was_cut() const { return cut_; }

 private:
  void on_step(const Step& step) override { shadow_.set_in_backward(step.as<Backward>()); }

  std::vector<bridge::Value> execute(const Statement& statement,
                                     const bridge::Lookup& lookup) override {
    const Operator* row = find_operator(statement.op);
    const bool tracked = !(row && row->has(Trait::ReadsShapeOnly)) &&
                         std::ranges::any_of(operands(statement), carries_gradient, lookup);
    std::vector<bridge::Value> results = Interpreter::execute(statement, lookup);
    cut_ |=
        tracked && (std::ranges::any_of(results, is_untracked) || departs_from_slope(statement));
    return results;
  }

  void on_observation(const bridge::Value& value) override {
    seen_.push_back({shadow_.read(value), carries_gradient(value)});
  }

  Shadow shadow_{nullptr};
  std::vector<Seen> seen_;
  bool cut_ = false;
};

/// Central differences of the weighted outputs, at each of the three step sizes.
struct Differences {
  std::array<double, run_count / 2> slopes{};
  /// The sums of the magnitudes of their terms, and of the cotangents.
  double term_size = 0;
  double weight = 0;

  void add(const Ensemble& output, const Numbers& cotangent) {
    for (std::size_t index = 0; index < cotangent.size(); ++index) {
      for (std::size_t pair = 0; pair < slopes.size(); ++pair) {
        const Number rise = output.runs[2 * pair + 1][index] - output.runs[2 * pair + 2][index];
        const double term =
            real_product(cotangent[index], rise) / (2 * displacements[2 * pair + 1]);
        slopes[pair] += term;
        if (pair == 0) term_size += std::abs(term);
      }
      weight += magnitude(cotangent[index]);
    }
  }
};

}  // namespace

std::optional<Slope> measure_slope(const Program& program, std::size_t step,
                                   const Direction& direction) {
  Prober prober(program);
  for (std::size_t earlier = 0; earlier < step; ++earlier) prober.steps().run_next();
  Direction taken;
  for (const auto& [leaf, movement] : direction) taken[leaf] = prober.displace(leaf, movement);
  const auto [call, outputs] = prober.observe_next();
  if (call.raised || prober.gradient_was_cut()) return std::nullopt;

  Differences differences;
  const Backward& backward = *program.steps[step + 1].as<Backward>();
  for (std::size_t index = 0; index < backward.cotangents.size(); ++index) {
    if (!backward.cotangents[index] || !outputs[index].requires_grad) continue;
    const Ensemble cotangent = prober.read(*backward.cotangents[index]);
    if (outputs[index].values.any_tainted() || cotangent.any_tainted()) return std::nullopt;
    differences.add(outputs[index].values, cotangent.clean());
  }

  Slope slope{.measured = differences.slopes[0]};
  const auto [record, gradients] = prober.observe_next();
  for (std::size_t position = 0; position < gradients.size(); ++position) {
    const auto movement = taken.find(record.observations[position].name);
    if (movement == taken.end()) continue;
    const Ensemble& gradient = gradients[position].values;
    if (gradient.any_tainted()) return std::nullopt;
    for (std::size_t index = 0; index < gradient.size(); ++index) {
      slope.claimed += real_product(gradient.clean()[index], movement->second[index]);
    }
  }
  // Truncation and rounding both show in how the step sizes disagree.
  const auto [lowest, highest] = std::ranges::minmax(differences.slopes);
  slope.tolerance =
      10 * (highest - lowest) + 1e-4 * differences.term_size + 1e-5 * differences.weight;
  if (!std::isfinite(slope.measured + slope.claimed + slope.tolerance)) return std::nullopt;
  return slope;
}

}  // namespace conformance::envelope
