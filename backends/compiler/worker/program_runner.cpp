#include "backends/compiler/worker/program_runner.h"

#include "backends/compiler/compiler.h"
#include "program/steps/recorder.h"

namespace conformance::compiler {
namespace {

DenseTensor values_of(const Scalar& number) {
  return {{}, {widest_dtype(number.category()), std::vector{number}}};
}

Function copy_function() {
  return {.parameters = {"target", "source"},
          .body = {{.op = "copy_", .arguments = {variable("target"), variable("source")}}}};
}

class Runner final : private RecordedMachine {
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
  }

  Outcome run() {
    try {
      StepRecorder(program_, *this).run(outcome_.compiled);
    } catch (const Unsupported& error) {
      // The steps before this one are still judged.
      outcome_.unsupported = error.what();
    }
    return outcome_;
  }

 private:
  void call(const Invocation& invocation, Surroundings& surroundings) override {
    Bindings bindings;
    for (const auto& [name, value] : invocation.inputs) {
      if (const auto* tensor = value.as<Variable>()) {
        bindings[name] = &tensors_.at(tensor->name);
      } else {
        bindings[name] = *value.as<Scalar>();
      }
    }
    const Function& function = invocation.function;
    CompiledFunction& compiled =
        functions_.try_emplace(function.name, function, options_).first->second;
    const CallResult& result = calls_[invocation.call.name] =
        compiled(bindings, surroundings.grad_enabled);
    outcome_.fallbacks += result.fallbacks;
    surroundings.grad_enabled = result.grad_enabled;
    for (const auto& [name, value] : result.state) surroundings.state[name] = literal(value);
    for (auto& [name, array] : tensors_) {
      if (result.resized.contains(&array)) array = result.resized.at(&array);
    }
  }

  void backward(const Backward& backward) override {
    const auto call = calls_.find(backward.call);
    if (call == calls_.end() || !call->second.backward)
      throw ProgramError("backward: its call raised");
    std::vector<const Array*> cotangents;
    cotangents.reserve(backward.cotangents.size());
    for (const std::optional<std::string>& name : backward.cotangents) {
      cotangents.push_back(name ? &tensors_.at(*name) : nullptr);
    }
    gradients_ = call->second.backward(cotangents);
  }

  void overwrite(const std::string& tensor, const std::string& source) override {
    // It is the caller's doing, so no option of the compiler's may bear on it.
    CompiledFunction copy(copy_function(), {.code_generator = options_.code_generator});
    copy({{"target", &tensors_.at(tensor)}, {"source", &tensors_.at(source)}}, false);
  }

  std::optional<std::int64_t> with_seed(std::uint64_t seed,
                                        const std::function<void()>& work) override {
    if (seeder_) return seeder_(seed, work);
    work();
    return std::nullopt;
  }

  Observation observe_output(const Call& call, std::size_t position) override {
    const Datum& output = calls_.at(call.name).outputs.at(position);
    if (const auto* array = std::get_if<Array>(&output)) return observe(Role::Output, *array);
    return {.role = Role::Output, .values = values_of(std::get<Scalar>(output))};
  }

  Observation observe_input(const std::string& tensor) override {
    return observe(Role::Input, tensors_.at(tensor));
  }

  std::optional<Observation> observe_gradient(const std::string& tensor) override {
    const auto gradient = gradients_.find(&tensors_.at(tensor));
    if (gradient == gradients_.end()) return std::nullopt;
    return observe(Role::Gradient, gradient->second);
  }

  Failure failure_of(const std::exception& /*error*/, const Step& step) override {
    try {
      throw;
    } catch (const Unsupported&) {
      throw;
    } catch (const EnvironmentError&) {
      throw;
    } catch (const TargetFailure& error) {
      outcome_.spoils_worker = error.is_lasting;
      if (step.raises) throw Unsupported("the target fails where eager raises too");
      return error.failure;
    } catch (const ProgramError& error) {
      return {"RuntimeError", error.what()};
    } catch (const std::exception& error) {
      if (step.raises) throw;
      const std::string text = error.what();
      return {.type = "InternalError", .message = text.substr(0, text.find('\n')), .trace = text};
    }
  }

  Observation observe(Role role, const Array& array) {
    Observation observation{.role = role, .values = read_values(array), .strides = array.strides};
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

  const Program& program_;
  Options options_;
  Seeder seeder_;
  /// Numbers the memories that outputs have viewed.
  std::map<std::shared_ptr<Memory>, std::int64_t> allocations_;
  std::map<std::string, std::shared_ptr<Memory>> memories_;
  std::map<std::string, Array> tensors_;
  std::map<std::string, CompiledFunction> functions_;
  std::map<std::string, CallResult> calls_;
  /// Of the last backward.
  InputGradients gradients_;
  Outcome outcome_;
};

}  // namespace

Outcome run_program(const Program& program, const Options& options, Seeder seeder) {
  return Runner(program, options, seeder).run();
}

}  // namespace conformance::compiler
