#include "oracles/reference.h"

#include "oracles/torch/interpreter.h"
#include "program/flow/errors.h"

namespace conformance {
namespace {

class Tracer : public bridge::Interpreter {
 public:
  Tracer(const Program& program, Trace& trace) : Interpreter(program), trace_(trace) {}

  /// Notes which of the last call's variables require a gradient, now that no in-place operator can
  /// change it.
  void finish_call() {
    for (const auto& [traced, tensor] : defined_) traced->requires_grad = tensor.requires_grad();
    defined_.clear();
  }

 private:
  void on_definition(const Call& call, const std::string& variable,
                     const bridge::Value& value) override {
    TracedValue& traced = trace_.calls[call.name][variable];
    traced = {.values = bridge::values_of(value), .scalar = !value.isTensor()};
    if (traced.scalar) return;
    traced.strides = value.toTensor().strides().vec();
    traced.conj = value.toTensor().is_conj();
    defined_.emplace_back(&traced, value.toTensor());
  }

  Trace& trace_;
  std::vector<std::pair<TracedValue*, at::Tensor>> defined_;
};

}  // namespace

Execution run_reference(const Program& program, std::uint64_t seed) {
  return bridge::Interpreter(program, seed).run_program();
}

bool is_as_marked(const Step& step, const std::optional<Failure>& raised) {
  return raised ? step.raises && raised->type != FormatLimit::type : !step.raises;
}

Trace trace_reference(const Program& program) {
  Trace trace;
  Tracer tracer(program, trace);
  tracer.steps().run_while([&](std::size_t position, const StepRecord& record) {
    const Step& step = program.steps[position];
    tracer.finish_call();
    if (is_as_marked(step, record.raised)) return true;
    if (!trace.failed_step) {
      trace.failed_step = position;
      trace.failure = record.raised;
    }
    return !record.raised || step.as<Backward>() != nullptr;
  });
  return trace;
}

}  // namespace conformance
