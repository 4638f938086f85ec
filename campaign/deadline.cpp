#include "campaign/deadline.h"

#include <atomic>
#include <csignal>

namespace conformance {
namespace {

std::atomic<bool> stopping = false;

}  // namespace

Deadline Deadline::after(Seconds delay) {
  Deadline deadline;
  deadline.time_ = Clock::now() + delay;
  return deadline;
}

Deadline Deadline::earlier_by(Seconds margin) const {
  Deadline deadline;
  deadline.time_ = time_ - margin;
  return deadline;
}

bool Deadline::passed() const { return stopping || Clock::now() >= time_; }

void Deadline::enforce() const {
  if (passed()) throw Interrupted{};
}

void request_stop() { stopping = true; }

bool stop_requested() { return stopping; }

void stop_on_signals() {
  struct sigaction action{};
  action.sa_handler = [](int) { request_stop(); };
  action.sa_flags = SA_RESETHAND | SA_RESTART;
  for (const int signal : {SIGINT, SIGTERM}) sigaction(signal, &action, nullptr);
  // Under nohup it is ignored, and must stay so.
  if (std::signal(SIGHUP, SIG_IGN) != SIG_IGN) sigaction(SIGHUP, &action, nullptr);
  // A file that outgrows a quota is then an error with a message, as on a full disk.
  std::signal(SIGXFSZ, SIG_IGN);
}

}  // namespace conformance
