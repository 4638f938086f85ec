#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "campaign/bisection/git.h"

namespace conformance {

/// Prints a line of progress.
using Say = std::function<void(const std::string&)>;

/// A user's git checkout, borrowed to build other commits in. It goes back to the branch that it
/// had however this object or the process ends. Nothing in it is overwritten: whatever stands in
/// the way of a move goes to `keep`.
class Checkout {
 public:
  /// `build` is a shell command, or empty. Throws UserError unless the checkout is clean and idle.
  Checkout(const std::filesystem::path& folder, std::string build, std::filesystem::path keep,
           Say say);
  ~Checkout();
  Checkout(const Checkout&) = delete;

  const Git& git() const { return git_; }

  /// Checks a commit out and builds it. Returns what went wrong, if anything did. Throws
  /// Interrupted.
  std::optional<std::string> visit(const std::string& commit);

  /// Goes back, and builds there unless a stop was requested. Throws EnvironmentError.
  void go_home();

 private:
  void expect_idle() const;
  /// Throws EnvironmentError.
  void move_to(const std::string& commit, const std::string& name);
  void set_edits_aside();
  void set_obstacles_aside(const std::string& commit);
  std::filesystem::path unused_path(const std::string& suffix) const;
  std::optional<std::string> build();

  const std::filesystem::path folder_;
  const std::filesystem::path root_;
  const Git git_;
  const std::string build_;
  const std::filesystem::path keep_;
  const Say say_;
  const std::filesystem::file_time_type began_ = std::filesystem::file_time_type::clock::now();
  std::string home_commit_;
  /// The branch, or the commit if there is none.
  std::string home_;
  /// The commit that is checked out, and the one whose build was last begun.
  std::string current_;
  std::string built_;
  /// When this or the user may last have written a file.
  std::chrono::system_clock::time_point last_write_ = std::chrono::system_clock::now();
  /// There is one while the checkout is away.
  std::optional<Git::LastWill> will_;
  int lock_ = -1;
};

/// The start of a commit's hash, as the Python worker gives it too.
std::string short_hash(const std::string& commit);

}  // namespace conformance
