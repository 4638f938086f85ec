#pragma once

#include <filesystem>
#include <fstream>
#include <mutex>
#include <set>
#include <string>
#include <vector>

namespace conformance {

/// The lines of PyTorch's compiler that have run, each as `FILE:NUMBER`. Jobs share one.
class Coverage {
 public:
  /// Starts from the file if it exists, and appends to it.
  explicit Coverage(std::filesystem::path file);

  /// Returns how many are new.
  std::size_t add(const std::vector<std::string>& lines);

 private:
  std::filesystem::path file_;
  /// It stays open, as the reader of a pipe leaves when it is closed.
  std::ofstream output_;
  std::mutex mutex_;
  std::set<std::string> lines_;
};

/// Keeps the generator's choices for programs that reached new code, and mutates them.
class Guide {
 public:
  explicit Guide(std::filesystem::path folder);

  /// More bytes than a program needs.
  std::string next_choices(std::uint64_t seed, std::int64_t index);
  void keep(const std::string& choices);

 private:
  std::filesystem::path folder_;
  std::mutex mutex_;
  std::vector<std::string> kept_;
};

}  // namespace conformance
