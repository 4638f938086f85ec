#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "corpus/finding.h"
#include "corpus/history.h"

namespace conformance {

/// The version of campaign folders that is written. Every earlier one is still opened.
inline constexpr int store_format_version = 2;

/// A failure that waits to be reduced and confirmed; or, if its draft has an id, a finding that
/// waits to be reduced further.
struct Suspect {
  std::int64_t row = 0;
  std::string target;
  Finding draft;
};

/// The ids of the findings that failures have joined, by each failure's back end and source.
using Fates = std::map<std::pair<std::string, std::string>, std::string>;

/// Whether a failure adds to the hits of a cause that is already stored.
enum class Hit { Always, OnlyIfNew };

/// A campaign's database: which cases have run, the suspects and the findings. Each method is one
/// transaction and may be called from any thread. A target is any text that identifies a back end
/// with its options and versions; a cause is any text that identifies a bug. Each time that a
/// folder is opened is a run.
class Store {
 public:
  /// Opens or creates the folder, and holds it against other campaigns. Throws UserError.
  explicit Store(const std::filesystem::path& folder);
  ~Store();

  const std::filesystem::path& folder() const { return folder_; }

  std::optional<std::uint64_t> last_seed() const;
  void set_last_seed(std::uint64_t seed);

  /// The next case of a stream: one that an earlier run left unfinished, or else a new one.
  std::int64_t claim_case(const std::string& stream);
  void finish_case(const std::string& stream, std::int64_t index);

  /// Counts a failure. If its cause is already evident, it joins that cause's finding or suspect,
  /// and a waiting suspect keeps the smaller of the two programs. Returns the row of the suspect
  /// that now has this draft, if any does. The gravest `severity` is 0.
  std::optional<std::int64_t> add_failure(const std::string& target,
                                          const std::optional<std::string>& cause,
                                          const Finding& draft, Hit hit = Hit::Always,
                                          int severity = 0);

  /// The gravest suspect of these targets that nobody is working on, and of those the most
  /// frequent. A known bug's finding is given out only once it is frequent enough to be worth
  /// steering round. With `new_cause_first`, one whose cause no finding has goes before graver
  /// ones.
  std::optional<Suspect> take_suspect(const std::vector<std::string>& targets,
                                      bool new_cause_first = false);
  /// How many suspects of these targets wait and are not yet findings.
  std::int64_t backlog(const std::vector<std::string>& targets) const;
  /// How each of those failed.
  std::vector<Judgement> waiting_failures(const std::vector<std::string>& targets) const;
  /// How many are findings already, of no known bug, and wait to be reduced further.
  std::int64_t unfinished(const std::vector<std::string>& targets) const;

  /// Each of these ends the work on a taken suspect.
  void put_back(const Suspect& suspect);
  void dismiss(const Suspect& suspect);
  void merge_into(const Suspect& suspect, const std::string& finding_id);
  /// Stores the draft as a finding, new or better reduced. With `reduce_further` it is also put
  /// back.
  void publish(const Suspect& suspect, const std::vector<std::string>& causes, bool reduce_further);

  /// Stores a finding that never was a suspect, with one hit. If it is stored already, it gets the
  /// hit.
  void add_finding(const std::string& target, const std::string& cause, const Finding& finding);

  /// Which finding each of this run's failures has joined.
  Fates fates() const;

  /// The first few other programs that have joined a finding.
  std::vector<Program> duplicates(const std::string& id) const;

  std::optional<std::string> finding_with_cause(const std::string& cause) const;
  bool has_finding(const std::string& id) const;
  /// A stored finding with its mark, but without the rest of its history.
  Finding finding(const std::string& id) const;
  /// The findings that were seen on these targets, with their hits there, most hits first.
  std::vector<Finding> findings(const std::vector<std::string>& targets) const;
  /// Likewise for all targets.
  std::vector<Finding> findings() const { return select_findings(""); }

  /// `passes` and `results` count from the start of this run.
  void record_progress(const Sample& sample, const PassCounts& passes, const ResultCounts& results);
  void record_environment(const std::string& backend, const Environment& environment);
  /// A run that took place elsewhere.
  void record_import(const std::string& run, const Sample& sample, const ResultCounts& results);
  bool has_run(const std::string& run) const;
  History history() const;
  void record_replay(const std::string& id, const std::string& release, const std::string& result);
  void set_status(const std::string& id, Status status);
  /// The targets on which the finding was seen.
  std::vector<std::string> targets_of(const std::string& id) const;
  void set_mark(const std::string& id, Mark mark, const std::string& label);
  /// The finding with the mark that its id has here.
  Finding marked(Finding finding) const;

  /// Whether two findings with a cause in common are to become one.
  using MayJoin = std::function<bool(const Finding& ours, const Finding& theirs)>;

  /// Takes in all that `other` holds, and returns the id that each of its findings has here.
  std::map<std::string, std::string> merge(const Store& other, const MayJoin& may_join);

 private:
  class Database;

  static std::int64_t now();
  std::int64_t count_waiting(const std::vector<std::string>& targets, bool published) const;
  std::vector<Finding> select_findings(const std::string& targets) const;

  /// These are parts of a transaction.
  void insert_finding(const Finding& finding);
  void add_hits(const std::string& id, const std::string& target, std::int64_t hits);
  void keep_duplicate(const std::string& id, const Program& program);
  /// Notes for `fates` that a failure has joined the suspect in that row, or for row 0 the finding.
  void follow(const Finding& failure, std::int64_t suspect, const std::string& id = "");
  /// Notes that the suspect's failures have joined the finding, or none if `id` is empty.
  void settle(const Suspect& suspect, const std::string& id = "");
  void change_status(const std::string& id, Status status);
  void note_recurrence(const std::string& id, std::int64_t time);
  std::string merge_finding(Database& source, Finding finding, const MayJoin& may_join);
  void put_results(const std::string& run, const ResultCounts& results);
  void merge_cases(Database& source);
  void read_mark(Finding& finding) const;
  void merge_mark(Database& source, const std::string& theirs, const std::string& ours);

  std::filesystem::path folder_;
  std::unique_ptr<Database> database_;
  std::string run_;
};

}  // namespace conformance
