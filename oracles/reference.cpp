#include "oracles/reference.h"

#include "oracles/torch/interpreter.h"

namespace conformance {
namespace {

class Tracer : public bridge::Interpreter {
 public:
  Tracer(const Program& program, Trace& trace) : Interpreter(program), trace_(trace) {}

 private:
  void on_definition(const Call& call, const std::string& variable,
                     const bridge::Value& value) override {
    TracedValue traced{.values = bridge::values_of(value), .scalar = !value.isTensor()};
    if (value.isTensor()) {
      traced.strides = value.toTensor().strides().vec();
      traced.requires_grad = value.toTensor().requires_grad();
      traced.conj = value.toTensor().is_conj();
    }
    trace_.calls[call.name][variable] = std::move(traced);
  }

  Trace& trace_;
};

}  // namespace

Execution run_reference(const Program& program) {
  return bridge::Interpreter(program).run_program();
}

Trace trace_reference(const Program& program) {
  Trace trace;
  Tracer tracer(program, trace);
  for (std::size_t index = 0; index < program.steps.size(); ++index) {
    const Step& step = program.steps[index];
    const std::optional<Failure> raised = tracer.run_step(step).raised;
    if (raised.has_value() == step.raises) continue;
    if (!trace.failed_step) {
      trace.failed_step = index;
      trace.failure = raised;
    }
    if (raised && !step.as<Backward>()) break;
  }
  return trace;
}

}  // namespace conformance
