#include "backends/compiler/frontend/variants.h"

#include <algorithm>

#include <fmt/format.h>

#include "backends/compiler/errors.h"
#include "backends/compiler/frontend/tracer.h"

namespace conformance::compiler::frontend {
namespace {

/// How far a call got in a tree of variants.
struct Stop {
  std::shared_ptr<Variant> variant;
  std::size_t position = 0;
};

Stop follow(std::shared_ptr<Variant> variant, Frame& frame) {
  std::size_t position = advance(variant->plan, 0, frame);
  while (variant->continuations.contains(position)) {
    variant = variant->continuations.at(position);
    position = advance(variant->plan, position + 1, frame);
  }
  return {std::move(variant), position};
}

/// Whether `traced` takes the other way at the branch where its call stopped. That call passed the
/// guards of both plans until then, so actions that are described alike do the same.
bool continues(const Stop& stop, const Plan& traced) {
  const Plan& plan = stop.variant->plan;
  const auto is_branch = [&](const Plan& actions) {
    return stop.position < actions.size() && actions[stop.position].kind == ActionKind::Branch;
  };
  return is_branch(plan) && is_branch(traced) &&
         std::ranges::equal(std::span(plan).first(stop.position),
                            std::span(traced).first(stop.position), {}, &Action::description,
                            &Action::description);
}

}  // namespace

std::shared_ptr<Variant> Variants::run(Source& source, Frame& frame) {
  std::vector<Stop> stops;
  for (const std::shared_ptr<Variant>& root : roots_) {
    Frame attempt = frame;
    const Stop& stop = stops.emplace_back(follow(root, attempt));
    if (stop.position < stop.variant->plan.size()) continue;
    frame = std::move(attempt);
    return stop.variant;
  }
  if (compilations_ >= source.options.recompile_limit) {
    if (!source.options.fullgraph) return trace(source, frame, /*interpreted=*/true);
    throw NotOneGraph(
        fmt::format("fullgraph forbids interpreting a call, and '{}' has reached its "
                    "limit of {} compilations",
                    source.function.name, compilations_));
  }
  std::shared_ptr<Variant> traced = trace(source, frame, /*interpreted=*/false);
  ++compilations_;
  const auto fork =
      std::ranges::find_if(stops, [&](const Stop& stop) { return continues(stop, traced->plan); });
  if (fork == stops.end()) {
    roots_.push_front(traced);
  } else {
    fork->variant->continuations[fork->position] = traced;
  }
  return traced;
}

}  // namespace conformance::compiler::frontend
