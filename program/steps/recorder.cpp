#include "program/steps/recorder.h"

namespace conformance {

StepRecord StepRecorder::run_next() {
  const std::size_t position = next_++;
  const Step& step = program_.steps.at(position);
  StepRecord record;
  const auto work = [&] {
    driver_.perform(step);
    record.observations = observe(step);
  };
  machine_.on_step(step);
  try {
    if (step.as<Call>()) {
      record.next_draw = machine_.with_seed(seed_ + position, work);
    } else {
      work();
    }
  } catch (const std::exception& error) {
    record.raised = machine_.failure_of(error, step);
  }
  return record;
}

void StepRecorder::run_while(const Listener& goes_on) {
  while (next_ < program_.steps.size()) {
    const std::size_t position = next_;
    if (!goes_on(position, run_next())) return;
  }
}

void StepRecorder::run(Execution& records) {
  run_while([&](std::size_t position, StepRecord record) {
    records.push_back(std::move(record));
    return !records.back().raised || program_.steps[position].raises;
  });
}

std::vector<Observation> StepRecorder::observe(const Step& step) {
  std::vector<Observation> observations;
  const auto add = [&](std::string name, Observation observation) {
    observations.emplace_back(std::move(observation)).name = std::move(name);
  };
  if (const auto* call = step.as<Call>()) {
    const std::size_t outputs = program_.function(call->function).returns.size();
    for (std::size_t position = 0; position < outputs; ++position) {
      add(std::to_string(position), machine_.observe_output(*call, position));
    }
    for (const Tensor* input : input_tensors(program_)) {
      add(input->name, machine_.observe_input(input->name));
    }
  } else if (step.as<Backward>()) {
    for (const Tensor& tensor : program_.tensors) {
      if (auto gradient = machine_.observe_gradient(tensor.name)) {
        add(tensor.name, std::move(*gradient));
      }
    }
  }
  return observations;
}

}  // namespace conformance
