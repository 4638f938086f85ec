#include "backends/compiler/worker/program_runner.h"

#include "backends/compiler/compiler.h"

namespace conformance::compiler {
namespace {

using Observations = std::vector<Observation>;

DenseTensor values_of(const Scalar& number) {
  return {{}, {widest_dtype(number.category()), std::vector{number}}};
}

Function copy_function() {
  return {.parameters = {"target", "source"},
          .body = {{.op = "copy_", .arguments = {variable("target"), variable("source")}}}};
}

class Runner {
 public:
  Runner(const Program& program, const Options& options, Seeder seeder)
      : program_(program), options_(options), seeder_(seeder) {
    options_.dynamic = program.options.dynamic;
    options_.fullgraph |= program.options.fullgraph;
    outcome_.single_precision = options.narrow;
    for (const Storage& storage : program.storages) {
      memories_[storage.name] = std::make_shared<Memory>(storage.data.bytes());
    }
    for (const Tensor& tensor : program.tensors) {
      tensors_[tensor.name] = {memories_.at(tensor.storage),
                               tensor.dtype,
                               tensor.sizes,
                               tensor.strides,
                               tensor.offset,
                               tensor.conj,
                               tensor.neg,
                               tensor.requires_grad};
    }
    for (const State& state : program.state) bind(state_, state.name, state.initial);
  }

  Outcome run() {
    for (const Step& step : program_.steps) {
      StepRecord& record = outcome_.compiled.emplace_back();
      try {
        const auto act = [&] {
          record.observations =
              std::visit([&](const auto& action) { return perform(action); }, step.action);
        };
        if (seeder_ && step.as<Call>()) {
          record.next_draw = seeder_(outcome_.compiled.size() - 1, act);
        } else {
          act();
        }
      } catch (const Unsupported& error) {
        return decline(error.what());
      } catch (const TargetFailure& error) {
        outcome_.spoils_worker = error.is_lasting;
        if (step.raises) return decline("the target fails where eager raises too");
        record.raised = error.failure;
      } catch (const ProgramError& error) {
        record.raised = {"RuntimeError", error.what()};
      } catch (const EnvironmentError&) {
        throw;
      } catch (const std::exception& error) {
        if (step.raises) throw;
        const std::string text = error.what();
        record.raised = {
            .type = "InternalError", .message = text.substr(0, text.find('\n')), .trace = text};
      }
      if (record.raised && !step.raises) break;
    }
    return outcome_;
  }

 private:
  /// The steps before this one are still judged.
  Outcome decline(std::string reason) {
    outcome_.compiled.pop_back();
    outcome_.unsupported = std::move(reason);
    return outcome_;
  }

  void bind(Bindings& bindings, const std::string& name, const Argument& argument) const {
    if (const auto* variable = argument.as<Variable>()) {
      bindings[name] = &tensors_.at(variable->name);
    } else {
      bindings[name] = *argument.as<Scalar>();
    }
  }

  Observation observe(Role role, std::string name, const Array& array) {
    Observation observation{role, std::move(name), read_values(array), array.strides};
    if (role != Role::Output) return observation;
    observation.requires_grad = array.requires_grad;
    if (element_count(array.sizes) == 0) return observation;
    observation.place = {allocations_.emplace(array.memory, allocations_.size()).first->second,
                         array.offset * static_cast<std::int64_t>(size_of(array.dtype))};
    for (const auto& [storage, memory] : memories_) {
      if (memory == array.memory) observation.aliases = storage;
    }
    return observation;
  }

  Observations perform(const Call& call) {
    const Function& function = program_.function(call.function);
    Bindings bindings = state_;
    for (std::size_t index = 0; index < call.arguments.size(); ++index) {
      bind(bindings, function.parameters[index], call.arguments[index]);
    }
    CompiledFunction& compiled =
        functions_.try_emplace(function.name, function, options_).first->second;
    const CallResult& result = calls_[call.name] = compiled(bindings, grad_enabled_);
    outcome_.fallbacks += result.fallbacks;
    grad_enabled_ = result.grad_enabled;
    for (const auto& [name, value] : result.state) state_[name] = value;
    for (auto& [name, array] : tensors_) {
      if (result.resized.contains(&array)) array = result.resized.at(&array);
    }

    Observations observations;
    for (const Datum& output : result.outputs) {
      const std::string name = std::to_string(observations.size());
      const auto* array = std::get_if<Array>(&output);
      observations.push_back(
          array != nullptr ? observe(Role::Output, name, *array)
                           : Observation{Role::Output, name, values_of(std::get<Scalar>(output))});
    }
    for (const Tensor* input : input_tensors(program_)) {
      observations.push_back(observe(Role::Input, input->name, tensors_.at(input->name)));
    }
    return observations;
  }

  Observations perform(const Backward& backward) {
    const auto call = calls_.find(backward.call);
    if (call == calls_.end() || !call->second.backward)
      throw ProgramError("backward: its call raised");
    std::vector<const Array*> cotangents;
    cotangents.reserve(backward.cotangents.size());
    for (const std::optional<std::string>& name : backward.cotangents) {
      cotangents.push_back(name ? &tensors_.at(*name) : nullptr);
    }
    const InputGradients gradients = call->second.backward(cotangents);
    Observations observations;
    for (const Tensor& tensor : program_.tensors) {
      const auto gradient = gradients.find(&tensors_.at(tensor.name));
      if (gradient != gradients.end())
        observations.push_back(observe(Role::Gradient, tensor.name, gradient->second));
    }
    return observations;
  }

  Observations perform(const Mutate& mutate) {
    // It is the caller's doing, so no option of the compiler's may bear on it.
    CompiledFunction copy(copy_function(), {.code_generator = options_.code_generator});
    copy({{"target", &tensors_.at(mutate.tensor)}, {"source", &tensors_.at(mutate.source)}}, false);
    return {};
  }

  Observations perform(const SetState& set) {
    bind(state_, set.state, set.value);
    return {};
  }

  Observations perform(const SetGradMode& set) {
    grad_enabled_ = set.enabled;
    return {};
  }

  const Program& program_;
  Options options_;
  Seeder seeder_;
  /// Numbers the memories that outputs have viewed.
  std::map<std::shared_ptr<Memory>, std::int64_t> allocations_;
  std::map<std::string, std::shared_ptr<Memory>> memories_;
  std::map<std::string, Array> tensors_;
  Bindings state_;
  std::map<std::string, CompiledFunction> functions_;
  std::map<std::string, CallResult> calls_;
  bool grad_enabled_ = true;
  Outcome outcome_;
};

}  // namespace

Outcome run_program(const Program& program, const Options& options, Seeder seeder) {
  return Runner(program, options, seeder).run();
}

}  // namespace conformance::compiler
