#pragma once

#include <map>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "corpus/finding.h"

namespace conformance {

/// Predicts that a case will only hit a bug that the campaign already has on that back end. Jobs
/// share one.
///
/// A case that has all of a finding's statements and traits resembles it. Resemblance is no proof,
/// so it is trusted only once it has come true, and a share of such cases is tested all the same.
class Steering {
 public:
  /// Words for a program's statements, with and without exact dtypes, and for its other traits.
  using Features = std::set<std::string>;
  static Features features_of(const Program& program, const std::vector<Use>& uses);

  void add(const Finding& finding);
  bool should_skip(const Features& features, const std::string& backend);
  void learn(const Features& features, const std::string& backend, bool failed);

 private:
  struct Record {
    int tested = 0;
    int failed = 0;
    int predicted = 0;
  };

  std::mutex mutex_;
  /// By back end and the features that a case must have.
  std::map<std::pair<std::string, Features>, Record> triggers_;
};

}  // namespace conformance
