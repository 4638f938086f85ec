#include "reports/script/ending.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "program/python/literals.h"
#include "reports/script/data.h"

namespace conformance::script {
namespace {

constexpr std::size_t max_checked_elements = 3;

bool has_nan(std::complex<double> value) {
  return std::isnan(value.real()) || std::isnan(value.imag());
}

/// `torch.testing.assert_close` on two numbers, with `rtol=0` and `equal_nan=True`.
bool is_close(const Scalar& left, const Scalar& right, double tolerance) {
  const std::complex<double> a = left.to_complex();
  const std::complex<double> b = right.to_complex();
  const double gap = std::abs(a - b);
  return a == b || (has_nan(a) && has_nan(b)) || (std::isfinite(gap) && gap <= tolerance);
}

/// A little more than `value`, in two digits.
double rounded_up(double value) {
  return std::isfinite(value) ? std::strtod(fmt::format("{:.1e}", value * 1.06).c_str(), nullptr)
                              : 0;
}

/// An assertion that the wrong element fails and that every result within its bound passes.
std::string assertion(const WrongElement& element, const std::string& actual,
                      const std::string& expected) {
  const std::string got = fmt::format("{}[{}]", actual, element.position);
  const std::string want = fmt::format("{}[{}]", expected, element.position);
  const auto assert_close = [&](const std::string& target, double tolerance) {
    const bool is_nan = has_nan(element.eager.to_complex());
    return fmt::format("torch.testing.assert_close({}, {}, rtol=0, atol={}{})", got, target,
                       tolerance, is_nan ? ", equal_nan=True" : "");
  };
  if (element.eager.category() <= Category::Integer && element.tolerance == 0) {
    return fmt::format(R"(assert {0} == {1}, f"{{{0}}} instead of {{{1}}}")", got, want);
  }
  const double eager_error = std::abs(element.eager.to_complex() - element.precise.to_complex());
  const double around_eager = rounded_up(element.tolerance + eager_error);
  // A NaN in eager need not be the only right answer.
  const bool has_limit =
      has_nan(element.eager.to_complex()) && !has_nan(element.precise.to_complex());
  if (has_limit) {
    return fmt::format(
        R"(assert {0} != {0} or {0} == {1}, f"{{{0}}} is neither NaN nor the limit")", got,
        python_number(element.precise));
  }
  if (!is_close(element.compiled, element.eager, around_eager)) {
    return assert_close(want, around_eager);
  }
  if (!is_close(element.compiled, element.precise, element.tolerance)) {
    return assert_close(python_number(element.precise), element.tolerance) +
           "  # The result in double precision.";
  }
  // The two compare equal, so they differ in the sign of a zero or in which part is NaN.
  return fmt::format(R"(assert repr({0}) == repr({1}), f"{{{0}}} instead of {{{1}}}")", got, want);
}

/// The wrong observation, as `run` finds it.
struct Observed {
  Lines statements;
  std::string expression;
  bool is_scalar = false;
};

Observed observe(const Step& step, const Discrepancy& discrepancy, StepPrinter& steps,
                 const Script& script) {
  if (discrepancy.role == Role::Input) return {steps.action(step), discrepancy.name};
  if (discrepancy.role == Role::Output) {
    const Call& call = *step.as<Call>();
    const std::size_t position = std::stoul(discrepancy.name);
    return {steps.action(step), steps.output(call, position),
            steps.is_scalar_output(call, position)};
  }
  // Where a gradient is all zeros, eager or the compiler may have none, or a ZeroTensor.
  const bool may_be_missing = std::ranges::all_of(discrepancy.elements, [](const auto& element) {
    return !element.eager.to_bool() || !element.compiled.to_bool();
  });
  const Lines leaves = steps.leaves();
  const std::string grad = script.name("grad");
  const std::string gradient =
      fmt::format("{}[{}]", steps.gradients(*step.as<Backward>(), may_be_missing),
                  std::ranges::find(leaves, discrepancy.name) - leaves.begin());
  if (!may_be_missing || discrepancy.elements.empty()) return {{}, gradient};
  return {
      {grad + " = " + gradient},
      fmt::format("torch.zeros_like({1}) if {0} is None else {0}.clone()", grad, discrepancy.name)};
}

/// Makes `run` return the names of the variables whose memory the observed output shares.
Lines return_aliases(const Program& program, const std::string& output, const Script& script) {
  Lines items;
  for (const Storage& storage : program.storages) {
    if (std::ranges::count(program.tensors, storage.name, &Tensor::storage) == 0) continue;
    items.push_back(fmt::format(R"("{0}": {0})", storage_variable(program, storage)));
  }
  const std::string inputs = script.name("inputs");
  const std::string address = script.name("address");
  return {
      fmt::format("{} = {{{}}}", inputs, fmt::join(items, ", ")),
      fmt::format("{} = {}.untyped_storage().data_ptr()", address, output),
      fmt::format("return [name for name, t in {}.items() if t.untyped_storage().data_ptr() == {}]",
                  inputs, address)};
}

Ending lost_error(const Step& step, const Runs& runs, StepPrinter& steps, const Script& script) {
  const std::string error = script.name("error");
  Lines last_step = {"try:"};
  append(last_step, indented(steps.action(step)));
  append(last_step, {"except Exception as " + error + ":", "    return " + error, "return None"});
  return {last_step,
          {error + " = " + runs.eager,
           fmt::format(R"(assert ({1} is None) == ({0} is None), f"only eager raises: {{{0}}}")",
                       error, runs.compiled)}};
}

/// The earlier output to which a discrepancy relates the observed one.
std::string other_output(const Program& program, const Discrepancy& discrepancy,
                         const StepPrinter& steps) {
  return steps.output(*program.steps.at(discrepancy.other->step).as<Call>(),
                      std::stoul(discrepancy.other->name));
}

/// Makes `run` return whether two tensors have a byte in common.
Lines return_overlap(const std::string& left, const std::string& right, const Script& script) {
  const std::string addresses = script.name("addresses");
  return {fmt::format("def {}(t):", addresses),
          "    starts = torch.tensor([t.data_ptr()])",
          "    for size, step in zip(t.shape, t.stride()):",
          "        starts = starts.reshape(-1, 1) + torch.arange(size) * step * t.element_size()",
          "    return starts.reshape(-1, 1) + torch.arange(t.element_size())",
          "",
          fmt::format("return bool(torch.isin({0}({1}), {0}({2})).any())", addresses, left, right)};
}

/// An expression for whether two tensors have one draw: the same zeros, or else the same values.
std::string is_same_draw(const std::string& left, const std::string& right) {
  return fmt::format("torch.equal({0}, {1}) if {0}.all() else torch.equal({0} == 0, {1} == 0)",
                     left, right);
}

}  // namespace

Ending compare_runs(const Program& program, const Step& step, const Discrepancy& discrepancy,
                    const Runs& runs, StepPrinter& steps, const Script& script) {
  if (discrepancy.check == Check::LostError) return lost_error(step, runs, steps, script);

  const Observed observed = observe(step, discrepancy, steps, script);
  const std::string expected = script.name("expected");
  const std::string actual = script.name("actual");
  Ending ending{observed.statements};
  std::string returned = observed.expression;
  const auto take = [&](std::string_view suffix) {
    ending.verdict = {fmt::format("{} = {}{}", expected, runs.eager, suffix),
                      fmt::format("{} = {}{}", actual, runs.compiled, suffix)};
  };
  const auto assert_equal = [&](std::string_view what) {
    ending.verdict.push_back(fmt::format(R"(assert {0} == {1}, f"{2} {{{0}}} instead of {{{1}}}")",
                                         actual, expected, what));
  };
  switch (discrepancy.check) {
    case Check::Value:
    case Check::Gradient:
    case Check::MutatedInput:
      if (discrepancy.elements.empty()) {
        take(" is not None");
        assert_equal(fmt::format("whether {} has a gradient is", discrepancy.name));
        break;
      }
      if (observed.is_scalar) returned = "[" + returned + "]";
      take(observed.is_scalar ? "" : ".flatten().tolist()");
      for (std::size_t index = 0;
           index < std::min(discrepancy.elements.size(), max_checked_elements); ++index) {
        ending.verdict.push_back(assertion(discrepancy.elements[index], actual, expected));
      }
      break;
    case Check::DType:
      if (observed.is_scalar) returned = "type(" + returned + ")";
      take(observed.is_scalar ? "" : ".dtype");
      assert_equal("the dtype is");
      break;
    case Check::Shape:
      if (observed.is_scalar) returned = "torch.as_tensor(" + returned + ")";
      take(".shape");
      assert_equal("the shape is");
      break;
    case Check::Strides: {
      const bool is_named = returned.find('[') == std::string::npos;
      const std::string result = is_named ? returned : script.name("result");
      if (!is_named) ending.last_step.push_back(result + " = " + returned);
      returned =
          fmt::format("[step for step, size in zip({0}.stride(), {0}.shape) if size > 1]", result);
      take("");
      assert_equal("the strides are");
      break;
    }
    case Check::Alias:
      append(ending.last_step, return_aliases(program, returned, script));
      take("");
      assert_equal("the output shares memory with");
      return ending;
    case Check::SharedOutputs:
      append(ending.last_step,
             return_overlap(returned, other_output(program, discrepancy, steps), script));
      take("");
      assert_equal("whether the outputs share memory is");
      return ending;
    case Check::RequiresGrad:
      take(".requires_grad");
      assert_equal("requires_grad is");
      break;
    case Check::RepeatedDraws:
      returned = is_same_draw(
          returned, discrepancy.axis ? fmt::format("{}.roll(1, {})", returned, *discrepancy.axis)
                                     : other_output(program, discrepancy, steps));
      take("");
      assert_equal("whether random numbers repeat is");
      break;
    case Check::BackwardMask:
      returned = fmt::format("torch.equal({} == 0, {} == 0)", returned,
                             other_output(program, discrepancy, steps));
      take("");
      assert_equal("whether the gradient has the output's mask is");
      break;
    case Check::LostError: break;
  }
  ending.last_step.push_back("return " + returned);
  return ending;
}

}  // namespace conformance::script
