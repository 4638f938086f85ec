#pragma once

#include <optional>
#include <string>
#include <vector>

#include "campaign/target.h"
#include "campaign/workers/process.h"
#include "corpus/finding.h"
#include "program/json/node.h"
#include "reducers/sweep.h"

namespace conformance {

/// A user's script as far as it has been reduced.
struct ScriptDraft {
  /// JSON that only the editor reads.
  std::string state;
  /// It needs neither the user's arguments nor their own modules.
  std::string script;
  /// The same, but it ends rather than change a file that the user's script leaves alone.
  std::string guarded;
  /// Its size, in words.
  std::string left;
  /// The installed modules that the whole script loads.
  std::vector<std::string> imports;
};

struct ScriptEdit {
  std::string name;
  /// Its sites exclude each other.
  bool is_choice = false;
};

/// The edits of scripts, which live in scripts/conformance_scripts/reduction/. It runs no script.
class ScriptEditor {
 public:
  ScriptEditor(const Setup& setup, Scratch& scratch);

  /// In the order of trying.
  std::vector<ScriptEdit> edits();
  ScriptDraft open(const std::string& state);
  std::size_t count_sites(const ScriptDraft& draft, const ScriptEdit& edit);
  /// Nothing if the edit plainly breaks the script.
  std::optional<ScriptDraft> apply(const ScriptDraft& draft, const ScriptEdit& edit,
                                   SiteRange sites);
  /// Turns places in the draft's script, of which any part may be unknown, into the user's own.
  std::vector<Origin> locate(const ScriptDraft& draft, std::vector<Origin> places);

 private:
  JsonNode ask(const Json& request);
  JsonNode ask_to_edit(const ScriptDraft& draft, const ScriptEdit& edit, SiteRange sites);

  Process process_;
  Limits limits_;
};

}  // namespace conformance
