#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace conformance {

/// Runs git in a folder. No signal that is meant for this program cuts a command short, so none
/// leaves a lock or half a checkout behind. Each method throws EnvironmentError if git cannot
/// start.
class Git {
 public:
  using Words = std::vector<std::string>;

  explicit Git(std::filesystem::path folder) : folder_(std::move(folder)) {}

  /// All its output. Throws EnvironmentError, with git's own message, if it fails.
  std::string run(const Words& arguments) const;
  /// The first line of its output, unless it fails.
  std::optional<std::string> ask(const Words& arguments) const;
  /// Its output, in the pieces that `separator` ends.
  Words list(const Words& arguments, char separator) const;

  /// Runs a command if this process is killed while the object lives.
  class LastWill {
   public:
    LastWill(const Git& git, const Words& arguments);
    ~LastWill();
    LastWill(const LastWill&) = delete;

   private:
    int process_ = 0;
    int pipe_ = -1;
  };

 private:
  struct Reply {
    bool succeeded = false;
    std::string output;
    std::string errors;
  };

  Words command(Words launcher, const Words& arguments) const;
  Reply execute(const Words& arguments) const;

  std::filesystem::path folder_;
};

}  // namespace conformance
