#pragma once

#include <mutex>
#include <string>

#include "campaign/tally.h"
#include "corpus/finding.h"

namespace conformance {

/// Says on standard error how a run is going: in one live line on a terminal, and elsewhere in
/// plain lines that grow further apart.
class Progress {
 public:
  explicit Progress(const Tally& tally);
  ~Progress();

  void tick();
  /// What to show until a case is done. It may be called from any thread.
  void describe(const std::string& activity);
  /// These print a line that stays, and may be called from any thread.
  void say(const std::string& line);
  void announce(const Finding& finding);

 private:
  void clear();

  const Tally& tally_;
  const bool live_;
  const Clock::time_point began_ = Clock::now();
  Seconds next_plain_line_{10};
  std::mutex mutex_;
  int found_ = 0;
  std::string activity_ = "starting";
};

/// Prints a line that stays on standard error, in the place of any live one.
void say_over_progress(const std::string& line);

/// "790 pass, 22 crash".
std::string verdict_list(const VerdictCounts& verdicts);

}  // namespace conformance
