#pragma once

#include <functional>

#include "campaign/tester.h"

namespace conformance {

/// Runs `job` on `count` threads, each with started workers of its own, and calls `tick` on this
/// thread a few times a second meanwhile. A job's error stops the others and is thrown from here.
/// All workers have ended, and their files are gone, when it returns.
void run_jobs(const Setup& setup, int count, const std::function<void(Tester&)>& job,
              const std::function<void()>& tick);

}  // namespace conformance
