#include "campaign/reducing/crew.h"

#include <algorithm>
#include <utility>

namespace conformance {
namespace {

/// A job's workers take seconds to start, which a quick reduction would never win back.
constexpr Seconds time_alone{2};

}  // namespace

Crew::~Crew() { request_stop(); }

void Crew::expect(const std::vector<Trial>& trials) {
  const auto is_dropped = [&](const auto& entry) {
    return std::ranges::count(trials, entry.first, &Trial::key) == 0;
  };
  const std::scoped_lock lock(mutex_);
  std::erase_if(waiting_, is_dropped);
  std::erase_if(results_, is_dropped);
  for (const Trial& trial : trials) {
    if (results_.contains(trial.key)) continue;
    results_[trial.key] = waiting_.emplace_back(trial.key, trial.run).second.get_future();
  }
  const std::size_t useful = std::min<std::size_t>(setup_.jobs, trials.size());
  while (spent_ > time_alone && helpers_.size() + 1 < useful) {
    helpers_.emplace_back([this](const std::stop_token& stop) { serve(stop); });
  }
  has_work_.notify_all();
}

Judgement Crew::result(Tester& own, const Trial& trial) {
  using namespace std::chrono_literals;
  if (!results_.contains(trial.key)) expect({trial});
  const Clock::time_point began = Clock::now();
  std::future<Judgement> future = std::move(results_.extract(trial.key).mapped());
  while (future.wait_for(0s) != std::future_status::ready) {
    own.deadline().enforce();
    if (!run_next(own)) future.wait_for(50ms);
  }
  spent_ += Clock::now() - began;
  return future.get();
}

void Crew::serve(const std::stop_token& stop) {
  Tester tester(setup_, scratch_);
  try {
    tester.start();
  } catch (const Interrupted&) {
    return;
  } catch (const std::exception&) {
    // The search's own workers have started, so it can do without this job.
    return;
  }
  for (;;) {
    if (run_next(tester)) continue;
    std::unique_lock lock(mutex_);
    if (!has_work_.wait(lock, stop, [&] { return !waiting_.empty(); })) return;
  }
}

bool Crew::run_next(Tester& tester) {
  std::unique_lock lock(mutex_);
  if (waiting_.empty()) return false;
  Task task = std::move(waiting_.front().second);
  waiting_.pop_front();
  lock.unlock();
  task(tester);
  return true;
}

}  // namespace conformance
