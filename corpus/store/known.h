#pragma once

#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "corpus/finding.h"

namespace conformance {

/// What a known bug says of a failure that only its reduction tells. The texts are glob patterns,
/// and an empty one matches anything.
struct KnownCause {
  std::string layer;
  std::string culprit;
  std::optional<std::set<std::string>> needs;

  bool is_empty() const { return layer.empty() && culprit.empty() && !needs; }
  bool is_in_layer_of(const Finding& finding) const;
  bool blames(const Part& part) const;
};

/// Bugs that are already reported or accepted. They are listed, but do not fail a campaign.
class KnownBugs {
 public:
  /// Adds a file's entries. Throws UserError.
  void load(const std::filesystem::path& path);

  /// The label of the finding's mark, or else of the first entry that matches. An unreduced program
  /// may hold anything beside its failure, so no wildcard picks out a part of what its title says
  /// of the program.
  std::optional<std::string> label(const Finding& finding) const;

  /// The causes of the entries that an unreduced finding may match once it is reduced.
  std::vector<KnownCause> causes_like(const Finding& finding) const;

 private:
  struct Entry {
    std::string label;
    /// Glob patterns, as above.
    std::string id, backend, title, symptom;
    KnownCause cause;
    /// How far from the precise result the bug can leave a value.
    std::optional<double> max_error;
    /// For some packages, the first release that no longer has the bug.
    Environment fixed_in;

    bool is_fixed_for(const Finding& finding) const;
    bool shows_like(const Finding& finding) const;
    bool has_cause_of(const Finding& finding) const;
    bool has_name_of(const Finding& finding) const;
  };
  std::vector<Entry> entries_;
};

}  // namespace conformance
