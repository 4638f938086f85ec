#include "generators/surroundings.h"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "program/caller.h"
#include "program/flow/construct.h"

namespace conformance {

void draw_enclosing_modes(Sketch& sketch, const Style& style) {
  if (style.happens(Chance::Autocast)) {
    sketch.autocast = style.choices().pick({DType::BFloat16, DType::BFloat16, DType::Float16});
  }
  sketch.inference_mode = style.happens(Chance::InferenceMode);
}

void enclose_function(Sketch& sketch) {
  Block& body = sketch.program.functions.front().body;
  if (sketch.autocast) body = {make_statement(Construct::Autocast, {{*sketch.autocast}}, {body})};
  if (sketch.inference_mode) body = {make_statement(Construct::InferenceMode, {}, {body})};
}

Switches draw_callers_switches(const Sketch& sketch, const Style& style) {
  Choices& choices = style.choices();
  Switches switches;
  if (sketch.is_enclosed() && choices.chance(0.85)) switches[modes_around_calls] = "true";
  // An unbacked size has no guard, so PyTorch holds a later call to what it assumed in the first.
  const auto is_call = [](const Step& step) { return step.as<Call>() != nullptr; };
  const bool may_unback = std::ranges::count_if(sketch.program.steps, is_call) == 1;
  for (const Tensor* tensor : input_tensors(sketch.program)) {
    if (tensor->sizes.empty() || !style.happens(Chance::MarkSize)) continue;
    std::vector<std::size_t> axes;
    for (std::size_t axis = 0; axis < tensor->sizes.size(); ++axis) {
      if (choices.chance(0.4)) axes.push_back(axis);
    }
    if (axes.empty()) axes = {0};
    const std::string mark = may_unback && choices.chance(0.3) ? mark_unbacked
                             : choices.chance(0.85)            ? mark_dynamic
                                                               : mark_static;
    switches[mark + tensor->name] = fmt::to_string(fmt::join(axes, ","));
  }
  return switches;
}

}  // namespace conformance
