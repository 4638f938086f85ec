#include <iterator>

#include <fmt/ranges.h>

#include "backends/compiler/loops/plan.h"
#include "program/overloaded.h"

namespace conformance::compiler::loops {
namespace {

std::string text_of(const Affine& affine) {
  std::vector<std::string> terms;
  const auto add = [&](const Size& scale, const std::string& name) {
    if (scale == 1) {
      terms.push_back(name);
    } else if (scale != 0) {
      terms.push_back(scale.is_constant() ? fmt::format("{}*{}", scale, name)
                                          : fmt::format("({})*{}", scale, name));
    }
  };
  for (std::size_t axis = 0; axis < affine.strides.size(); ++axis) {
    add(affine.strides[axis], fmt::format("i{}", axis));
  }
  for (const auto& [value, scale] : affine.terms) add(scale, fmt::format("r{}", value));
  if (affine.constant != 0 || terms.empty()) terms.push_back(format_as(affine.constant));
  return fmt::format("{}", fmt::join(terms, " + "));
}

std::string text_of(const std::vector<Register>& registers) {
  return fmt::format("r{}", fmt::join(registers, ", r"));
}

std::string text_of(const Scalar& value) {
  if (value.category() == Category::Floating) return fmt::format("{}", value.to_double());
  return fmt::format("{}", value.to_int());
}

std::string text_of(const Statement& statement, const Kernel& kernel) {
  const std::string operands = text_of(statement.operands);
  std::string text = std::visit(
      Overloaded{
          [](const Literal& literal) { return text_of(literal.value); },
          [](const Evaluate& evaluate) { return text_of(evaluate.value); },
          [](const TaskNumber&) { return std::string("task"); },
          [&](const Apply& apply) { return fmt::format("{}({})", apply.primitive, operands); },
          [](const Load& load) {
            return fmt::format("b{}[{}]", load.buffer, text_of(load.offset));
          },
          [&](const Store& store) {
            return fmt::format("b{}[{}] {} {}", store.buffer, text_of(store.offset),
                               store.add ? "+=" : "=", operands);
          },
          [&](const Accumulate& fold) {
            return fmt::format("fold {}({})", fold.combiner, operands);
          },
          [&](const Recall&) { return fmt::format("recall({})", operands); },
      },
      statement.operation);
  if (statement.results.empty()) return text;
  return fmt::format("{}: {} = {}", text_of(statement.results),
                     kernel.registers[statement.results.front()], text);
}

std::string text_of_axes(const Kernel& kernel, int first, int end) {
  std::vector<std::string> axes;
  for (int axis = first; axis < end; ++axis) {
    axes.push_back(fmt::format("i{} < {}{}", axis, kernel.extents[axis],
                               axis == kernel.lane_axis() ? " in lanes" : ""));
  }
  return fmt::format("({})", fmt::join(axes, ", "));
}

std::string text_of(const Kernel& kernel, std::size_t number) {
  std::string text =
      fmt::format("kernel{} {}{}\n", number, text_of_axes(kernel, 0, kernel.grid_rank),
                  kernel.collides ? " colliding" : "");
  for (const Section& section : kernel.sections) {
    if (section.is_loop) {
      text += fmt::format("  loop {}{}\n", text_of_axes(kernel, kernel.grid_rank, kernel.rank()),
                          kernel.ordered ? " in order" : "");
    }
    for (const Statement& statement : section.statements) {
      text += fmt::format("{}{}\n", section.is_loop ? "    " : "  ", text_of(statement, kernel));
    }
  }
  return text;
}

std::string text_of(const Call::Argument& argument) {
  return fmt::format("{} at b{}[{}] by [{}]", argument.type, argument.view.buffer,
                     argument.view.offset, fmt::join(argument.view.strides, ", "));
}

std::string text_of(const Call& call) {
  std::string text = fmt::format("call {}", call.primitive);
  if (call.primitive == Primitive::Fft || call.primitive == Primitive::Argsort)
    text += fmt::format(" {}", call.transform.direction);
  if (call.primitive == Primitive::Fft) {
    text += fmt::format(" along {}, keeping {}", call.transform.axis, call.transform.kept);
  }
  for (const Call::Argument& operand : call.operands) text += "\n  from " + text_of(operand);
  return text + "\n  to " + text_of(call.result) + "\n";
}

}  // namespace

std::string format_as(const Plan& plan) {
  std::string text;
  for (std::size_t id = 0; id < plan.buffers.size(); ++id) {
    const Buffer& buffer = plan.buffers[id];
    text += fmt::format("b{}: {}[{}] = {} {}\n", id, buffer.dtype, buffer.elements, buffer.role,
                        buffer.index);
  }
  for (std::size_t number = 0; number < plan.steps.size(); ++number) {
    const auto* kernel = std::get_if<Kernel>(&plan.steps[number]);
    text += kernel ? text_of(*kernel, number) : text_of(std::get<Call>(plan.steps[number]));
  }
  return text;
}

}  // namespace conformance::compiler::loops
