#include "reports/script/ending.h"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "reports/script/baseline.h"
#include "reports/script/data.h"
#include "reports/script/indices.h"
#include "reports/script/values.h"

namespace conformance::script {
namespace {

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
           script.assert_equal("(" + runs.compiled + " is None)", "(" + error + " is None)",
                               "only eager raises: {" + error + "}")}};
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

Lines take_both(const Runs& runs, std::string_view suffix, const Script& script) {
  return {fmt::format("{} = {}{}", script.name("expected"), runs.eager, suffix),
          fmt::format("{} = {}{}", script.name("actual"), runs.compiled, suffix)};
}

Ending wrong_values(const Finding& finding, const Observed& observed, const Runs& runs,
                    const Script& script) {
  Ending ending{observed.statements, take_both(runs, "", script)};
  Compared compared = Compared::Tensors;
  if (observed.is_scalar) {
    compared = Compared::Numbers;
    ending.last_step.push_back("return [" + observed.expression + "]");
  } else if (const auto selection = Selection::of(finding)) {
    compared = Compared::Selections;
    append(ending.last_step, selection->return_values(observed.expression, script));
  } else {
    ending.last_step.push_back("return " + observed.expression);
  }
  if (!observed.is_scalar && !script.is_test()) {
    append(ending.verdict, show_baseline(finding, runs.in_double, script));
  }
  append(ending.verdict, compare_values(finding, compared, script));
  return ending;
}

}  // namespace

Ending compare_runs(const Finding& finding, const Step& step, const Runs& runs, StepPrinter& steps,
                    const Script& script) {
  const Program& program = finding.program;
  const Discrepancy& discrepancy = *finding.judgement.discrepancy;
  if (discrepancy.check == Check::LostError) return lost_error(step, runs, steps, script);

  const Observed observed = observe(step, discrepancy, steps, script);
  if (!discrepancy.elements.empty()) return wrong_values(finding, observed, runs, script);
  const std::string expected = script.name("expected");
  const std::string actual = script.name("actual");
  Ending ending{observed.statements};
  std::string returned = observed.expression;
  const auto take = [&](std::string_view suffix) {
    ending.verdict = take_both(runs, suffix, script);
  };
  const auto assert_equal = [&](std::string_view what) {
    ending.verdict.push_back(script.assert_equal(
        actual, expected, fmt::format("{} {{{}}} instead of {{{}}}", what, actual, expected)));
  };
  switch (discrepancy.check) {
    case Check::Value:
    case Check::Gradient:
    case Check::MutatedInput:
      take(" is not None");
      assert_equal(fmt::format("whether {} has a gradient is", discrepancy.name));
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
