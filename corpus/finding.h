#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "program/declaration.h"
#include "program/judgement.h"
#include "program/program.h"
#include "program/uses.h"

namespace conformance {

/// Where a finding stands in its campaign folder, the most pressing first.
enum class Status { New, Regressed, Flaky, SeenAgain, Fixed };

constexpr auto enum_names(Status /*tag*/) {
  return std::array{"new", "regressed", "flaky", "seen again", "fixed"};
}

/// A small change to a finding's program, and whether the back end then gets it right.
struct NearVariant {
  std::string change;
  bool passes = false;
};

/// What a title says of how far off wrong values are.
enum class Degree {
  Unstated,
  Slight,
  /// Far off, where a known bug with the same cause is slight.
  Gross,
};

constexpr auto enum_names(Degree /*tag*/) { return std::array{"unstated", "slight", "gross"}; }

/// What a user has decided about a finding. One that is filed or ignored is known.
enum class Mark { Open, Filed, Ignored };

constexpr auto enum_names(Mark /*tag*/) { return std::array{"open", "filed", "ignored"}; }

/// What one layer of a back end makes of a finding's program.
struct LayerVerdict {
  std::string layer;
  Verdict verdict = Verdict::Pass;
};

/// The result in which a finding has wrong values.
struct WrongTensor {
  DType dtype = DType::Float32;
  /// The judge accepts no element that PyTorch's default tolerances would refuse.
  bool is_tight = false;
};

/// A place in a user's own model that a finding comes from.
struct Origin {
  /// The first result of the program's statement that was made there. A script has none.
  std::string result;
  /// As `named_modules` has it; may be empty.
  std::string layer;
  std::string file;
  std::int64_t line = 0;

  friend bool operator==(const Origin&, const Origin&) = default;
};

/// One bug in one back end, with the smallest program known to show it.
struct Finding {
  std::string id;
  /// As on the command line: `inductor`, `cpu`, `dynamo:NAME`.
  std::string backend;
  /// The user's `--option` switches for that back end. They override the program's own.
  Switches options;
  /// Versions and settings, as the back end's worker gave them.
  Environment environment;
  /// The same at length, as the back end's tracker wants them; may be empty.
  std::string versions;
  ReportRules rules;
  std::string title;
  Degree degree = Degree::Unstated;
  /// Other names that a known bug may have and still cover it.
  std::set<std::string> other_ids;
  std::set<std::string> other_titles;
  /// How it shows, in words that are the same for every program with that bug.
  std::string symptom;
  /// What experiment has shown that its program needs: operators, dtypes and circumstances.
  std::set<std::string> needs;

  /// The cases that must run first, in this order and in the same process.
  std::vector<Program> earlier;
  Program program;
  /// The program may hold much that the failure does not need, and so may the title.
  bool unreduced = false;
  /// These are of `program`.
  Judgement judgement;
  std::vector<Use> uses;
  std::optional<WrongTensor> wrong_tensor;
  std::vector<NearVariant> near_variants;
  /// The back end's cheapest layer that fails in this way.
  std::optional<std::string> first_failing_layer;
  /// The layers that were tried, the cheapest first.
  std::vector<LayerVerdict> ablation;
  /// The part of the compiler without which the program passes, or the function that raises.
  std::optional<Part> culprit;
  /// The operators that only show the failure: it stays when others take their place.
  std::set<std::string> bystanders;
  /// The text of a user's script that fails where no program does. The programs are then what was
  /// captured of it, and empty if nothing was.
  std::optional<std::string> script;
  /// A `repro.py` that the back end's worker wrote.
  std::optional<std::string> own_reproducer;
  /// No standalone script shows the failure, so `repro.py` has `conformance` run the back end.
  bool needs_worker = false;
  /// For a failure that a fresh process did not show at once: what was tried, in sentences.
  std::string evidence;

  Program original;
  /// Where `original` came from, for people: "seed 7, case 112", or a file's name.
  std::string source;
  /// For a user's script: where what is left of it stands there.
  std::vector<Origin> origins;

  /// The rest is the folder's history. Times are in seconds since 1970.
  std::int64_t hits = 1;
  Status status = Status::New;
  std::int64_t first_seen = 0;
  std::int64_t last_seen = 0;
  /// What `replay` last saw on each release.
  std::map<std::string, std::string> releases;
  Mark mark = Mark::Open;
  std::string mark_label;
  /// The label of the known bug that this is.
  std::optional<std::string> known;
};

}  // namespace conformance
