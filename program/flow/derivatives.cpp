#include <algorithm>
#include <utility>

#include "program/flow/autograd.h"
#include "program/flow/combinator.h"
#include "program/flow/errors.h"
#include "program/flow/expansion.h"

namespace conformance {
namespace {

using Values = Expansion::Values;

Statement request(std::string_view op, Values arguments) {
  return {.op = std::string(op), .arguments = std::move(arguments)};
}

Values prefixed(const Argument& first, Values rest) {
  rest.insert(rest.begin(), first);
  return rest;
}

}  // namespace

Values Expansion::extension() {
  // Python passes what the helpers capture as further arguments, so those are inputs too.
  Values inputs = passed_;
  Values captured;
  const Statement* backward = nullptr;
  for (const Argument& helper : helpers_of(statement_)) {
    if (helper.as<None>()) continue;
    const Statement& definition = walker_.helper(helper)->definition;
    if (&helper != helpers_of(statement_).data()) backward = &definition;
    for (const std::string& name : captures_of(definition)) {
      const Argument value = walker_.value_of(name);
      const auto* read = value.as<Variable>();
      if (read && walker_.machine_.kind_of(read->name)) inputs.push_back(value);
      if (backward) captured.push_back(value);
    }
  }
  Values outputs = call_with_grad(false, passed_, count_);
  if (!walker_.modes_.records()) return outputs;
  Statement attachment = request(autograd::attach, {{outputs}, {inputs}, {captured}});
  if (backward) attachment.blocks = {{*backward}};
  return operate(std::move(attachment), count_);
}

Values Expansion::gradients_of(const Argument& output, const Argument& cotangent,
                               const Values& inputs) {
  return operate(
      request(autograd::differentiate, {output, cotangent, {inputs}, literal(true), literal(true)}),
      inputs.size());
}

Values Expansion::transform(const Values& primals,
                            const std::function<Values(const Argument&, const Values&)>& derive) {
  if (walker_.modes_.inference) throw FormatLimit(statement_.op + " is in inference_mode");
  Values tracked;
  for (const Argument& primal : primals) {
    tracked.push_back(apply(std::string(autograd::track), {primal}));
  }
  const Values derived = derive(call_with_grad(true, tracked, 1).front(), tracked);
  return operate(request(autograd::release, {{tracked}, {derived}}), derived.size());
}

Values Expansion::grad() {
  return transform(passed_, [&](const Argument& output, const Values& tracked) {
    const TensorKind kind = kind_of(output);
    if (kind.rank != 0 || !is_floating(kind.dtype)) {
      throw FormatLimit("the helper of py.grad must return a real tensor without axes");
    }
    return gradients_of(output, {}, tracked);
  });
}

Values Expansion::vjp() {
  return transform({passed_.begin(), passed_.end() - 1},
                   [&](const Argument& output, const Values& tracked) {
                     return prefixed(output, gradients_of(output, passed_.back(), tracked));
                   });
}

/// A gradient is linear in its cotangent, and the transpose of that map is the derivative itself.
/// So no formula of PyTorch's forward mode takes part.
Values Expansion::jvp() {
  const std::size_t count = passed_.size() / 2;
  return transform({passed_.begin(), passed_.begin() + count}, [&](const Argument& output,
                                                                   const Values& tracked) {
    const Values cotangent = {apply(std::string(autograd::track), {apply("ones_like", {output})})};
    const Values pulled = gradients_of(output, cotangent[0], tracked);
    Argument sum;
    for (std::size_t index = 0; index < count; ++index) {
      const Argument term = gradients_of(pulled[index], passed_[count + index], cotangent)[0];
      // A backward may hand on its cotangent, where forward mode makes a new tensor.
      sum = index == 0 ? apply("clone", {term}) : apply("add", {sum, term});
    }
    return prefixed(output, operate(request(autograd::release, {{cotangent}, {Values{sum}}}), 1));
  });
}

Values Expansion::jacobian() {
  return transform(passed_, [&](const Argument& output, const Values& tracked) {
    const DType dtype = kind_of(output).dtype;
    Shape sizes = sizes_of(output);
    const std::int64_t count = element_count(sizes);
    if (!is_floating(dtype) || dtype != kind_of(tracked[0]).dtype || count == 0) {
      throw FormatLimit("a Jacobian needs real tensors of one dtype, with elements");
    }
    const Argument basis = apply("eye", {literal(count)}, {{"dtype", {dtype}}});
    Values rows;
    for (std::int64_t index = 0; index < count; ++index) {
      walker_.limit_steps();
      const Argument unit = apply("select", {basis, literal(0), literal(index)});
      rows.push_back(gradients_of(output, apply("view", {unit, integer_list(sizes)}), tracked)[0]);
    }
    std::ranges::copy(sizes_of(tracked[0]), std::back_inserter(sizes));
    return Values{apply("view", {apply("stack", {{rows}}), integer_list(sizes)})};
  });
}

Values Expansion::gradients() {
  const Argument create_graph = literal(option_of(statement_, "create_graph", false));
  const Values inputs(passed_.begin() + 2, passed_.end());
  return operate(request(autograd::differentiate,
                         {passed_[0], passed_[1], {inputs}, create_graph, literal(false)}),
                 count_);
}

}  // namespace conformance
