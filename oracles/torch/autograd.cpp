#include "oracles/torch/autograd.h"

#include <algorithm>
#include <map>
#include <unordered_set>

#include <torch/csrc/autograd/autograd.h>
#include <torch/csrc/autograd/custom_function.h>
#include <torch/csrc/autograd/functions/accumulate_grad.h>

#include "oracles/torch/tensors.h"
#include "program/flow/autograd.h"
#include "program/flow/combinator.h"
#include "program/flow/errors.h"

namespace conformance::bridge {
namespace {

using Tensors = std::vector<at::Tensor>;
using torch::autograd::AutogradContext;

bool is_idle_view(const at::Tensor& tensor) {
  const auto* view = torch::autograd::impl::get_view_autograd_meta(tensor);
  return view && view->has_bw_view() && !view->grad_fn_ && !view->requires_grad_;
}

/// Undefined for `None`.
at::Tensor tensor_of(const Argument& argument, const Lookup& lookup) {
  return argument.as<None>() ? at::Tensor() : lookup(argument.as<Variable>()->name).toTensor();
}

Tensors tensors_of(const Argument& list, const Lookup& lookup) {
  Tensors tensors;
  for (const Argument& item : *list.as<Argument::List>()) {
    tensors.push_back(tensor_of(item, lookup));
  }
  return tensors;
}

/// A NaN counts, being what a zero times an infinity gives.
bool is_zero(const at::Tensor& tensor) {
  if (!tensor.defined()) return true;
  const Elements data = read_values(tensor).data;
  for (std::int64_t index = 0; index < data.size(); ++index) {
    if (std::abs(data.get(index).to_complex()) > 0) return false;
  }
  return true;
}

/// A backward that a program wrote, with what it reads from the forward's time.
struct OwnBackward : torch::CustomClassHolder {
  Statement definition;
  Tensors outputs;
  std::map<std::string, Value> captured;
  /// The names of the tensors that autograd keeps for it.
  std::vector<std::string> saved;
};

struct Attached : torch::autograd::Function<Attached> {
  static Tensors forward(AutogradContext* context, const c10::intrusive_ptr<OwnBackward>& own,
                         at::TensorList inputs) {
    Tensors outputs = std::move(own->outputs);
    Tensors saved;
    for (std::size_t index = 0; index < outputs.size(); ++index) {
      outputs[index] = outputs[index].detach();
      const std::string& name = parameters_of(own->definition)[index];
      if (count_reads(own->definition.blocks[0], name) > 0) own->captured[name] = outputs[index];
    }
    std::erase_if(own->captured, [&](const auto& entry) {
      if (!entry.second.isTensor()) return false;
      own->saved.push_back(entry.first);
      saved.push_back(entry.second.toTensor());
      return true;
    });
    context->save_for_backward(saved);
    context->saved_data["own"] = Value::make_capsule(own);
    context->saved_data["inputs"] = std::ssize(inputs);
    return outputs;
  }

  static Tensors backward(AutogradContext* context, Tensors incoming) {
    const auto own =
        c10::static_intrusive_pointer_cast<OwnBackward>(context->saved_data["own"].toCapsule());
    std::map<std::string, Value> variables = own->captured;
    const auto define = [&](std::span<const std::string> names, const auto& values) {
      for (std::size_t index = 0; index < names.size(); ++index) {
        variables[names[index]] = values[index];
      }
    };
    const Lookup lookup = [&](const std::string& name) { return variables.at(name); };
    define(own->saved, context->get_saved_variables());
    define(parameters_of(own->definition).last(incoming.size()), incoming);
    const Block& body = own->definition.blocks[0];
    for (const Statement& statement : std::span(body).first(body.size() - 1)) {
      define(statement.results, run_statement(statement, lookup));
    }
    // The first argument of `forward` has no gradient, and nor have the captures, which come last.
    Tensors gradients(1);
    for (const Argument& gradient : body.back().arguments) {
      gradients.push_back(tensor_of(gradient, lookup));
    }
    if (std::ranges::all_of(incoming, is_zero) && !std::ranges::all_of(gradients, is_zero)) {
      throw FormatLimit("a backward must give zeros for gradients that are zeros");
    }
    gradients.resize(1 + context->saved_data["inputs"].toInt());
    return gradients;
  }
};

Tensors attach(const Statement& request, const Lookup& lookup) {
  Tensors outputs = tensors_of(request.arguments[0], lookup);
  const Tensors inputs = tensors_of(request.arguments[1], lookup);
  if (std::ranges::none_of(inputs, &at::Tensor::requires_grad)) return outputs;
  if (request.blocks.empty()) {
    throw FormatLimit("a custom operator without a backward reads what requires a gradient");
  }
  const auto own = c10::make_intrusive<OwnBackward>();
  own->definition = request.blocks[0][0];
  own->outputs = std::move(outputs);
  auto value = request.arguments[2].as<Argument::List>()->begin();
  for (const std::string& name : captures_of(own->definition)) {
    const auto* read = value->as<Variable>();
    own->captured[name] = read ? lookup(read->name) : to_torch(*value->as<Scalar>());
    ++value;
  }
  return Attached::apply(own, at::TensorList(inputs));
}

/// A transform sees its primals whatever the grad mode is around it.
at::Tensor track(const at::Tensor& tensor) {
  const bool is_seen_outside = c10::GradMode::is_enabled() && reaches_leaf(tensor);
  return is_seen_outside ? tensor.alias() : tensor.detach().requires_grad_();
}

Tensors differentiate(const Argument::List& arguments, const Lookup& lookup) {
  const at::Tensor output = tensor_of(arguments[0], lookup);
  const at::Tensor cotangent = tensor_of(arguments[1], lookup);
  const Tensors inputs = tensors_of(arguments[2], lookup);
  const bool zeros_if_unused = arguments[4] == literal(true);
  // The engine would broadcast and cast.
  TORCH_CHECK(!cotangent.defined() || (cotangent.sizes() == output.sizes() &&
                                       cotangent.scalar_type() == output.scalar_type()),
              "a cotangent or a tangent must have the sizes and the dtype of what it belongs to");
  Tensors gradients(inputs.size());
  if (output.requires_grad() || !zeros_if_unused) {
    gradients = torch::autograd::grad({output}, inputs, {cotangent}, /*retain_graph=*/true,
                                      /*create_graph=*/arguments[3] == literal(true),
                                      /*allow_unused=*/zeros_if_unused);
  }
  for (std::size_t index = 0; index < inputs.size(); ++index) {
    if (!gradients[index].defined()) gradients[index] = at::zeros_like(inputs[index]);
  }
  return gradients;
}

Tensors release(const Tensors& tracked, Tensors values) {
  for (const at::Tensor& tensor : tracked) {
    if (tensor.is_leaf()) tensor.set_requires_grad(false);
  }
  for (at::Tensor& value : values) {
    if (!c10::GradMode::is_enabled() || !reaches_leaf(value)) value = value.detach();
  }
  return values;
}

Tensors answer(const Statement& request, const Lookup& lookup) {
  const Argument::List& arguments = request.arguments;
  if (request.op == autograd::attach) return attach(request, lookup);
  if (request.op == autograd::track) return {track(tensor_of(arguments[0], lookup))};
  if (request.op == autograd::differentiate) return differentiate(arguments, lookup);
  return release(tensors_of(arguments[0], lookup), tensors_of(arguments[1], lookup));
}

}  // namespace

bool reaches_leaf(const at::Tensor& tensor) {
  using torch::autograd::Node;
  if (!tensor.requires_grad() || is_idle_view(tensor)) return false;
  const auto* meta = torch::autograd::impl::get_autograd_meta(tensor);
  if (!meta || !meta->grad_fn_) return true;
  std::vector<const Node*> pending = {meta->grad_fn_.get()};
  std::unordered_set<const Node*> seen;
  while (!pending.empty()) {
    const Node* node = pending.back();
    pending.pop_back();
    const auto* leaf = dynamic_cast<const torch::autograd::AccumulateGrad*>(node);
    if (leaf && leaf->variable.requires_grad() && !is_idle_view(leaf->variable)) return true;
    for (const torch::autograd::Edge& edge : node->next_edges()) {
      if (edge.is_valid() && seen.insert(edge.function.get()).second) {
        pending.push_back(edge.function.get());
      }
    }
  }
  return false;
}

std::vector<Value> ask_autograd(const Statement& request, const Lookup& lookup) {
  const Tensors tensors = answer(request, lookup);
  return {tensors.begin(), tensors.end()};
}

}  // namespace conformance::bridge
