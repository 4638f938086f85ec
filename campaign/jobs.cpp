#include "campaign/jobs.h"

#include <future>
#include <vector>

namespace conformance {

void run_jobs(const Setup& setup, int count, const std::function<void(Tester&)>& job,
              const std::function<void()>& tick) {
  Scratch scratch(setup.scratch_limit);
  const auto run = [&] {
    try {
      Tester tester(setup, scratch);
      tester.start();
      job(tester);
    } catch (const Interrupted&) {
      return;
    } catch (...) {
      request_stop();
      throw;
    }
  };
  std::vector<std::future<void>> running;
  running.reserve(count);
  for (int index = 0; index < count; ++index)
    running.push_back(std::async(std::launch::async, run));
  try {
    for (const auto& future : running) {
      while (future.wait_for(std::chrono::milliseconds(200)) != std::future_status::ready) tick();
    }
  } catch (...) {
    request_stop();
    throw;
  }
  for (auto& future : running) future.get();
}

}  // namespace conformance
