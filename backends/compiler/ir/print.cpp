#include <fmt/format.h>
#include <fmt/ranges.h>

#include "backends/compiler/ir/graph.h"
#include "program/overloaded.h"

namespace conformance::compiler {
namespace {

std::string describe(const Scalar& scalar) {
  return std::visit(Overloaded{[](std::complex<double> value) {
                                 return fmt::format("{}{:+}j", value.real(), value.imag());
                               },
                               [](auto value) { return fmt::format("{}", value); }},
                    scalar.value());
}

std::string describe_attribute(const Node& node) {
  return std::visit(
      Overloaded{
          [](std::monostate) { return std::string(); },
          [](InputIndex input) { return fmt::format(" {}", input.index); },
          [](const Scalar& scalar) { return " " + describe(scalar); },
          [](const Size& size) { return " " + format_as(size); },
          [](Axis axis) { return fmt::format(" axis={}", axis.index); },
          [](const Axes& axes) { return fmt::format(" axes={}", axes); },
          [](const Window& window) {
            return fmt::format(" axis={} start={} step={}", window.axis, window.start, window.step);
          },
          [&](const Fold& fold) {
            return fmt::format(
                " {} axes={}{}", fold.combiner, fold.axes,
                node.operands.size() > 1 ? fmt::format(" component={}", fold.component) : "");
          },
          [](const Transform& transform) {
            return fmt::format(" {} axis={} kept={}", transform.direction, transform.axis,
                               transform.kept);
          },
          [](Direction direction) { return fmt::format(" {}", direction); }},
      node.attribute);
}

}  // namespace

std::string format_as(const Type& type) {
  return fmt::format("{}[{}]", type.dtype, fmt::join(type.sizes, ", "));
}

std::string format_as(const Graph& graph) {
  std::string text;
  for (NodeId id = 0; id < graph.size(); ++id) {
    const Node& node = graph[id];
    text += fmt::format("%{}: {} = {}", id, node.type, node.primitive);
    for (const NodeId operand : node.operands) text += fmt::format(" %{}", operand);
    text += describe_attribute(node);
    if (node.primitive == Primitive::Input) {
      const Input& input = graph.inputs[node.get<InputIndex>().index];
      text += fmt::format(" strides=[{}]", fmt::join(input.strides, ", "));
    }
    text += '\n';
  }
  for (const Output& output : graph.outputs) {
    text += fmt::format("output %{} strides=[{}]\n", output.node, fmt::join(output.strides, ", "));
  }
  return text;
}

}  // namespace conformance::compiler
