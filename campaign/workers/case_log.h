#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "program/program.h"

namespace conformance {

/// The cases that a process ran before some other one, the oldest first.
using Past = std::vector<std::shared_ptr<const Program>>;

/// The latest cases that one worker process has been given.
class CaseLog {
 public:
  /// `bytes` is the size of the request, which stands for that of the program.
  void add(const Program& program, std::size_t bytes);
  Past before_last() const;

 private:
  struct Entry {
    std::shared_ptr<const Program> program;
    std::size_t bytes = 0;
  };

  std::deque<Entry> entries_;
  std::size_t bytes_ = 0;
};

}  // namespace conformance
