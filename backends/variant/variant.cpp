#include "backends/variant/variant.h"

#include <fmt/format.h>
#include <torch/version.h>

#include "backends/variant/kernels.h"
#include "oracles/torch/interpreter.h"
#include "oracles/torch/tensors.h"
#include "program/catalogue.h"
#include "program/error.h"

namespace conformance {
namespace {

struct Faults {
  const Operator* inexact_operator = nullptr;
  bool round_literals = false;
};

/// Differs between programs, and not between runs of one.
std::size_t seed_of(const Program& program) {
  std::string text;
  for (const Function& function : program.functions) {
    for (const Statement& statement : function.body) text += statement.op;
  }
  return std::hash<std::string>{}(text);
}

std::vector<at::Tensor> tensor_operands(const Statement& statement, const bridge::Lookup& lookup) {
  std::vector<at::Tensor> tensors;
  for (const std::string& name : operands(statement)) {
    if (const bridge::Value value = lookup(name); value.isTensor()) {
      tensors.push_back(value.toTensor());
    }
  }
  return tensors;
}

DType precision_of(const at::Tensor& tensor) {
  return real_dtype(bridge::from_torch(tensor.scalar_type()));
}

Statement with_rounded_literals(Statement statement, const bridge::Lookup& lookup) {
  bool in_double =
      std::ranges::count(tensor_operands(statement, lookup), DType::Float64, precision_of);
  for_each_leaf(statement, [&](const Argument& argument) {
    in_double |= argument.as<DType>() && real_dtype(*argument.as<DType>()) == DType::Float64;
  });
  for_each_leaf(statement, [&](Argument& argument) {
    Scalar* number = argument.as<Scalar>();
    if (!in_double || !number || number->category() < Category::Floating) return;
    *number = round_to(DType::Complex64, *number).to(number->category());
  });
  return statement;
}

class VariantInterpreter : public bridge::Interpreter {
 public:
  VariantInterpreter(const Program& program, const Faults& faults)
      : Interpreter(program), kernels_(seed_of(program)), faults_(faults) {}

 private:
  std::vector<bridge::Value> execute(const Statement& statement,
                                     const bridge::Lookup& lookup) override {
    std::vector<bridge::Value> results = bridge::run_statement(
        faults_.round_literals ? with_rounded_literals(statement, lookup) : statement, lookup);
    if (!faults_.inexact_operator || find_operator(statement.op) != faults_.inexact_operator) {
      return results;
    }
    for (const bridge::Value& result : results) {
      if (!result.isTensor() || precision_of(result.toTensor()) != DType::Float32) continue;
      const auto shares_memory = [&](const at::Tensor& operand) {
        return operand.is_alias_of(result.toTensor());
      };
      if (mutates(statement) ||
          std::ranges::none_of(tensor_operands(statement, lookup), shares_memory)) {
        // Autograd does not see this write, so a saved result is off as well.
        result.toTensor().variable_data().mul_(1 + 1e-4);
      }
    }
    return results;
  }

  variant::Kernels kernels_;
  Faults faults_;
};

class VariantBackend : public Backend {
 public:
  explicit VariantBackend(const Faults& faults) : faults_(faults) {}

  Environment environment() const override { return {{"libtorch", TORCH_VERSION}}; }

  Declaration declaration() const override { return {.options = {"error", "round_literals"}}; }

  Outcome run(const Program& program) override {
    return {.compiled = VariantInterpreter(program, faults_).run_program()};
  }

 private:
  Faults faults_;
};

}  // namespace

std::unique_ptr<Backend> make_variant_backend(const Switches& options) {
  Faults faults;
  if (const auto error = options.find("error"); error != options.end()) {
    faults.inexact_operator = find_operator(error->second);
    if (!faults.inexact_operator) {
      throw UserError(fmt::format("option error: there is no operator '{}'", error->second));
    }
  }
  if (const auto round = options.find("round_literals"); round != options.end()) {
    if (round->second != "true" && round->second != "false") {
      throw UserError(
          fmt::format("option round_literals: expected true or false, not '{}'", round->second));
    }
    faults.round_literals = round->second == "true";
  }
  return std::make_unique<VariantBackend>(faults);
}

}  // namespace conformance
