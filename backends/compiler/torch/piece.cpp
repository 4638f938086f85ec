#include "backends/compiler/torch/piece.h"

#include <algorithm>

#include <ATen/Parallel.h>
#include <ATen/SavedTensorHooks.h>
#include <c10/core/DefaultDtype.h>
#include <c10/core/impl/LocalDispatchKeySet.h>
#include <torch/csrc/autograd/node.h>
#include <torch/csrc/autograd/saved_variable.h>
#include <torch/csrc/autograd/variable.h>

#include "backends/compiler/cuda_generator.h"
#include "backends/compiler/torch/arrays.h"

namespace conformance::compiler::binding {
namespace {

namespace autograd = torch::autograd;

bool is_intercepted() {
  return !c10::default_included_set.isSupersetOf(c10::impl::tls_local_dispatch_key_set().included_);
}

/// Throws Unsupported if the thread is in a mode that compiled code would ignore.
void require_usual_modes(bool records, c10::Device device) {
  if (is_intercepted()) throw Unsupported("a transform or a dispatch mode is active");
  if (!c10::impl::tls_is_dispatch_key_excluded(device.is_cpu() ? c10::DispatchKey::AutocastCPU
                                                               : c10::DispatchKey::AutocastCUDA)) {
    throw Unsupported("autocast is on");
  }
  if (c10::get_default_dtype_as_scalartype() != c10::ScalarType::Float) {
    throw Unsupported("the default dtype is not float32");
  }
  if (records && at::SavedTensorDefaultHooks::get_hooks()) {
    throw Unsupported("saved tensors have hooks, as in a checkpoint");
  }
}

bool requires_grad(const Operand& operand) {
  const auto* tensor = std::get_if<at::Tensor>(&operand);
  return tensor != nullptr && tensor->requires_grad();
}

Datum datum_of(const Operand& operand, bool records, const Place& place) {
  const auto* tensor = std::get_if<at::Tensor>(&operand);
  if (tensor == nullptr) return std::get<Scalar>(operand);
  if (!is_plain(*tensor, place.device) || (records && tensor->is_inference())) {
    throw Unsupported("a tensor is not a plain one on the device that it was traced on");
  }
  Array array = borrow(*tensor, place);
  array.requires_grad = records && tensor->requires_grad();
  return array;
}

Bindings bindings_of(const std::vector<std::string>& parameters,
                     const std::vector<Datum>& arguments) {
  Bindings bindings;
  for (std::size_t index = 0; index < parameters.size(); ++index) {
    const Datum& argument = arguments.at(index);
    if (const auto* array = std::get_if<Array>(&argument)) {
      bindings.emplace(parameters[index], array);
    } else {
      bindings.emplace(parameters[index], std::get<Scalar>(argument));
    }
  }
  return bindings;
}

/// Whether an operator copies can depend on strides, which PyTorch's tracing only predicts.
void require_new_memory(const std::vector<Datum>& outputs, const std::vector<Datum>& arguments) {
  for (const Datum& output : outputs) {
    const auto is_beside = [&](const Datum& other) {
      const auto* array = std::get_if<Array>(&other);
      return array != nullptr && array->memory == std::get<Array>(output).memory;
    };
    if (std::ranges::any_of(arguments, is_beside) ||
        std::ranges::count_if(outputs, is_beside) > 1) {
      throw Unsupported("a result that was traced as a copy is a view");
    }
  }
}

Options on_pytorch(Options options, const Place& place) {
  if (place.gpu) options = on_device(std::move(options), place.gpu);
  options.lender = [place](std::size_t bytes) { return lend(bytes, place); };
  options.cpu.current_threads = at::get_num_threads;
  // Past the limit on compilations it then throws, and eager is faster than the interpreter.
  options.fullgraph = true;
  return options;
}

}  // namespace

class Piece::Backward final : public autograd::Node {
 public:
  Backward(std::shared_ptr<Piece> piece, Place place, autograd::edge_list edges,
           std::vector<Datum> arguments, decltype(CallResult::backward) backward)
      : Node(std::move(edges)),
        piece_(std::move(piece)),
        place_(std::move(place)),
        arguments_(std::move(arguments)),
        backward_(std::move(backward)) {
    for (const Datum& argument : arguments_) {
      const auto* array = std::get_if<Array>(&argument);
      versions_.push_back(array != nullptr ? array->memory->version() : 0);
    }
  }

  std::string name() const override { return "ConformanceBackward"; }

  void release_variables() override {
    const std::scoped_lock lock(mutex_);
    backward_ = nullptr;
    arguments_.clear();
  }

 private:
  Tensors apply(Tensors&& given) override {
    const Tensors cotangents = std::move(given);
    const std::scoped_lock lock(mutex_);
    if (std::ranges::none_of(cotangents, &at::Tensor::defined)) return Tensors(num_outputs());
    TORCH_CHECK(backward_, autograd::ERR_BACKWARD_TWICE);
    const bool are_plain = std::ranges::all_of(cotangents, [&](const at::Tensor& each) {
      return !each.defined() || is_plain(each, place_.device);
    });
    const bool is_differentiated = c10::GradMode::is_enabled();
    if (!are_plain || is_differentiated || is_intercepted()) return in_eager(cotangents);
    try {
      return compiled(cotangents);
    } catch (const Unsupported&) {
      return in_eager(cotangents);
    }
  }

  /// Autograd has made the forward's stream current.
  Tensors compiled(const Tensors& cotangents) {
    const Visit visit(place_.device);
    std::vector<Array> arrays(cotangents.size());
    std::vector<const Array*> given(cotangents.size());
    for (std::size_t index = 0; index < cotangents.size(); ++index) {
      if (cotangents[index].defined())
        given[index] = &(arrays[index] = borrow(cotangents[index], visit.place()));
    }
    const std::scoped_lock lock(piece_->mutex_);
    const InputGradients found = backward_(given);
    Tensors gradients;
    for (const Datum& argument : arguments_) {
      const auto gradient = found.find(std::get_if<Array>(&argument));
      gradients.emplace_back(gradient != found.end() ? tensor_of(gradient->second)
                                                     : at::TensorBase());
    }
    return gradients;
  }

  /// The operands are made anew. Holding one would be a cycle if a result were then written to it.
  Tensors in_eager(const Tensors& cotangents) {
    Operands operands;
    for (std::size_t index = 0; index < arguments_.size(); ++index) {
      const auto* array = std::get_if<Array>(&arguments_[index]);
      if (array == nullptr) {
        operands.emplace_back(std::get<Scalar>(arguments_[index]));
        continue;
      }
      TORCH_CHECK(array->memory->version() == versions_[index],
                  "a gradient of a gradient repeats compiled operators, and one of their operands "
                  "has been modified by an inplace operation");
      const at::Tensor tensor(tensor_of(*array));
      if (array->requires_grad) autograd::impl::set_gradient_edge(tensor, next_edge(index));
      operands.emplace_back(tensor);
    }
    return piece_->eager_gradients_(operands, cotangents);
  }

  std::shared_ptr<Piece> piece_;
  Place place_;
  /// The gradients go by their addresses.
  std::vector<Datum> arguments_;
  std::vector<std::uint64_t> versions_;
  decltype(CallResult::backward) backward_;
};

Piece::Piece(Function function, c10::Device device, Options options, EagerGradients eager_gradients)
    : function_(std::move(function)),
      device_(device),
      options_(std::move(options)),
      eager_gradients_(std::move(eager_gradients)) {}

CompiledFunction& Piece::compiled_for(const Place& place) {
  const auto found = compiled_.find(place.gpu.get());
  if (found != compiled_.end()) return found->second;
  return compiled_.try_emplace(place.gpu.get(), function_, on_pytorch(options_, place))
      .first->second;
}

CallResult Piece::run(const std::vector<Datum>& arguments, bool records, const Place& place) {
  const std::scoped_lock lock(mutex_);
  if (refusal_) throw Unsupported(*refusal_);
  try {
    CallResult result = compiled_for(place)(bindings_of(function_.parameters, arguments), records);
    require_new_memory(result.outputs, arguments);
    return result;
  } catch (const NotOneGraph&) {
    throw Unsupported("it has been compiled as often as `recompile_limit` allows");
  } catch (const Unsupported& refusal) {
    refusal_ = refusal;
    throw;
  }
}

Tensors Piece::operator()(const Operands& operands) {
  const bool records =
      c10::GradMode::is_enabled() && std::ranges::any_of(operands, requires_grad) &&
      !c10::impl::tls_is_dispatch_key_excluded(c10::DispatchKey::AutogradFunctionality);
  require_usual_modes(records, device_);
  const Visit visit(device_);
  std::vector<Datum> arguments;
  arguments.reserve(operands.size());
  for (const Operand& operand : operands)
    arguments.push_back(datum_of(operand, records, visit.place()));
  CallResult result = run(arguments, records, visit.place());

  Tensors outputs;
  for (const Datum& output : result.outputs)
    outputs.emplace_back(tensor_of(std::get<Array>(output)));
  if (!records) return outputs;
  autograd::edge_list edges;
  for (const Operand& operand : operands) {
    edges.push_back(requires_grad(operand)
                        ? autograd::impl::gradient_edge(std::get<at::Tensor>(operand))
                        : autograd::Edge());
  }
  const auto node =
      c10::make_intrusive<Backward>(shared_from_this(), visit.place(), std::move(edges),
                                    std::move(arguments), std::move(result.backward));
  for (std::size_t index = 0; index < outputs.size(); ++index) {
    if (std::get<Array>(result.outputs[index]).requires_grad) {
      autograd::impl::set_gradient_edge(outputs[index],
                                        {node, node->add_input_metadata(outputs[index])});
    } else {
      node->add_input_metadata(autograd::Node::undefined_input());
    }
  }
  return outputs;
}

std::optional<std::string> obstacle_to(Function function, std::vector<Datum> arguments) {
  struct Traced : std::exception {};
  for (Datum& argument : arguments) {
    auto* array = std::get_if<Array>(&argument);
    if (array != nullptr) array->memory = Memory::borrow(lend(0, {}), byte_extent(*array));
  }
  const Bindings bindings = bindings_of(function.parameters, arguments);
  try {
    const auto stop = [](const Graph&) -> std::unique_ptr<Executable> { throw Traced(); };
    CompiledFunction(std::move(function), {.external = stop})(bindings);
  } catch (const Traced&) {
    return std::nullopt;
  } catch (const Unsupported& refusal) {
    return refusal.what();
  } catch (const ProgramError& error) {
    return error.what();
  }
  return std::nullopt;
}

}  // namespace conformance::compiler::binding
