#include "campaign/workers/case_log.h"

namespace conformance {
namespace {

/// Some thousands of generated cases, which is more than Inductor can replay in a reduction's time.
constexpr std::size_t max_bytes = 8 << 20;

}  // namespace

void CaseLog::add(const Program& program, std::size_t bytes) {
  while (bytes_ > max_bytes) {
    bytes_ -= entries_.front().bytes;
    entries_.pop_front();
  }
  entries_.push_back({std::make_shared<const Program>(program), bytes});
  bytes_ += bytes;
}

Past CaseLog::before_last() const {
  Past past;
  for (const Entry& entry : entries_) past.push_back(entry.program);
  if (!past.empty()) past.pop_back();
  return past;
}

}  // namespace conformance
