#include "campaign/triage/blame.h"

#include <algorithm>

#include "campaign/triage/cause.h"

namespace conformance {

void blame(Tester& tester, const Target& target, Finding& draft) {
  if (!target.backend.cheaper_layers.empty()) draft.first_failing_layer = target.layer();
  const std::vector<std::string>& stages = target.backend.stages;
  if (stages.empty() || target.options.contains("interpret")) return;

  Program program = draft.program;
  const auto fails_with = [&](const char* key) {
    return [&, key](const std::string& value) {
      program.options.switches[key] = value;
      return same_failure(draft.judgement, tester.test(program, target).judgement);
    };
  };
  const auto stage = std::ranges::find_if(stages, fails_with("interpret"));
  draft.first_failing_layer = stage == stages.end() ? "code generation" : *stage;
  if (stage == stages.begin() || error_signature(draft.judgement)) return;

  // The last graph that is right runs on the interpreter, but for one primitive at a time.
  program.options.switches["interpret"] = *std::prev(stage);
  const auto culprit = std::ranges::find_if(target.backend.primitives, fails_with("isolate"));
  if (culprit != target.backend.primitives.end()) draft.culprit = *culprit;
}

}  // namespace conformance
