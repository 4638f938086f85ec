#pragma once

#include <chrono>

namespace conformance {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

/// Thrown out of work whose deadline has passed.
struct Interrupted {};

/// When work must stop. Every deadline, even one that never comes, passes once a stop is requested.
class Deadline {
 public:
  Deadline() = default;
  static Deadline after(Seconds delay);

  Deadline earlier_by(Seconds margin) const;
  bool passed() const;
  /// Throws Interrupted if it has passed.
  void enforce() const;

  friend auto operator<=>(const Deadline&, const Deadline&) = default;

 private:
  std::chrono::time_point<Clock, Seconds> time_ = decltype(time_)::max();
};

void request_stop();
bool stop_requested();

/// Makes Ctrl-C, SIGTERM and SIGHUP request a stop. A second signal ends the process at once.
void stop_on_signals();

}  // namespace conformance
