#pragma once

#include <cstdint>
#include <deque>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "campaign/fuzzing/lesson.h"
#include "generators/demands/demands.h"
#include "program/judgement.h"

namespace conformance {

/// An order for a tiny program, which asks whether a back end meets the first wanted demand.
struct Probe {
  std::int64_t number = 0;
  std::vector<std::string> wanted;
  Demands avoided;
  /// It is of an operator that was accepted before, and is left out if this is refused.
  bool doubts = false;
};

/// Finds out what one back end declines, so that its cases can keep clear of that. Jobs share one.
///
/// It does nothing until the back end has declined much. A refused case has too many demands to
/// tell which was too much, so each demand is then probed alone, and cases keep to those that have
/// been accepted. What is refused only in combination is found by counting.
class Learner {
 public:
  /// `withheld` is what the back end's declaration rules out.
  explicit Learner(Demands withheld) : withheld_(std::move(withheld)) {}

  const Demands& withheld() const { return withheld_; }

  /// To be called once for each case, as is `avoided_in_next_case`.
  int probes_due();
  std::optional<Probe> next_probe();
  Demands avoided_in_next_case();

  void learn_from_probe(const Probe& probe, const Demands& demands, Verdict verdict);
  /// The generator has no program for it.
  void give_up(const Probe& probe);
  void learn_from_case(const Demands& demands, Verdict verdict);

  /// Nothing, if the back end has declined little.
  std::optional<Lesson> lesson() const;

 private:
  struct Example {
    Demands demands;
    bool refused = false;
  };

  void begin();
  void accept(const Demands& demands);
  void avoid(const std::string& demand);
  void doubt_operators(const Demands& refused);
  void blame(const Demands& refused);
  bool has_foothold() const { return !usual_dtype_.empty(); }

  const Demands withheld_;
  mutable std::mutex mutex_;
  bool is_learning_ = false;
  /// The lead of refusals over their tolerated share, times the period of that share.
  std::int64_t excess_ = 0;
  std::int64_t cases_ = 0;
  std::int64_t orders_ = 0;
  Lesson lesson_;
  /// The latest cases that had no avoided demand.
  std::deque<Example> examples_;
  /// The probes that are yet to be made. Each gets its number and what it avoids when it is due.
  std::deque<Probe> agenda_;
  /// The operators that have withstood a doubt, or are about to face one.
  Demands doubted_;
  /// The first dtype that a probe was accepted in.
  std::string usual_dtype_;
  /// What is or was avoided and can be probed, in the order of getting another try.
  std::deque<std::string> rechecks_;
};

}  // namespace conformance
