#include "campaign/bisection/checkout.h"

#include <csignal>
#include <limits>
#include <thread>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include "campaign/workers/process.h"
#include "campaign/workers/worker.h"
#include "program/error.h"
#include "program/files.h"

namespace conformance {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

/// Files are stamped by a coarse clock, which lags by up to this.
constexpr auto clock_lag = 20ms;

/// The outer shell stays, to hold the pipe that `Process` waits on.
constexpr const char* build_script = R"(cd "$1" && sh -c "$2" </dev/null >"$3" 2>&1; exit $?)";

fs::path root_of(const fs::path& folder) {
  if (!find_program("git")) throw EnvironmentError("--checkout needs git, which is not on PATH");
  try {
    return Git(folder).list({"rev-parse", "--show-toplevel"}, '\n').at(0);
  } catch (const EnvironmentError& error) {
    throw UserError(fmt::format("{} is not a git checkout: {}", folder.string(), error.what()));
  }
}

/// A second Ctrl-C would otherwise end the process while it takes the checkout back.
void keep_catching_signals() {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction action{};
    sigaction(signal, nullptr, &action);
    action.sa_flags &= ~SA_RESETHAND;
    sigaction(signal, &action, nullptr);
  }
}

Git::Words checking_out(const std::string& name) {
  return {"checkout", "--quiet", "--no-overwrite-ignore", name, "--"};
}

}  // namespace

std::string short_hash(const std::string& commit) { return commit.substr(0, 10); }

Checkout::Checkout(const fs::path& folder, std::string build, fs::path keep, Say say)
    : folder_(fs::absolute(folder)),
      root_(root_of(folder)),
      git_(root_),
      build_(std::move(build)),
      keep_(std::move(keep)),
      say_(std::move(say)) {
  const auto head = git_.ask({"rev-parse", "--verify", "HEAD"});
  if (!head) throw UserError(fmt::format("{} has no commit", root_.string()));
  home_commit_ = current_ = built_ = *head;
  const auto branch = git_.ask({"symbolic-ref", "HEAD"});
  home_ = branch ? branch->substr(std::string_view("refs/heads/").size()) : home_commit_;
  expect_idle();
  const fs::path own = git_.ask({"rev-parse", "--absolute-git-dir"}).value_or(root_);
  lock_ = open(own.c_str(), O_RDONLY | O_CLOEXEC);
  if (flock(lock_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    close(lock_);
    throw UserError(fmt::format("{} is in use by another bisection", root_.string()));
  }
}

Checkout::~Checkout() {
  try {
    go_home();
  } catch (const std::exception& error) {
    std::fputs(fmt::format("conformance: {}\n", error.what()).c_str(), stderr);
  }
  close(lock_);
}

void Checkout::expect_idle() const {
  for (const auto& [file, work] : {std::pair{"MERGE_HEAD", "merge"},
                                   {"rebase-merge", "rebase"},
                                   {"rebase-apply", "rebase"},
                                   {"CHERRY_PICK_HEAD", "cherry-pick"},
                                   {"REVERT_HEAD", "revert"},
                                   {"BISECT_LOG", "bisect"}}) {
    if (fs::exists(root_ / git_.ask({"rev-parse", "--git-path", file}).value_or(file))) {
      throw UserError(
          fmt::format("{} is in the middle of a git {}; end that first", root_.string(), work));
    }
  }
  const Git::Words changes = git_.list({"status", "--porcelain", "--untracked-files=no"}, '\n');
  if (changes.empty()) return;
  throw UserError(fmt::format("{} has uncommitted changes, to {}{}; commit or stash them first",
                              root_.string(), changes.front().substr(3),
                              changes.size() > 1 ? " and others" : ""));
}

std::optional<std::string> Checkout::visit(const std::string& commit) {
  if (!will_) {
    keep_catching_signals();
    will_.emplace(git_, checking_out(home_));
  }
  Deadline().enforce();
  try {
    move_to(commit, commit);
  } catch (const EnvironmentError& error) {
    return error.what();
  }
  return build();
}

void Checkout::go_home() {
  if (!will_) return;
  try {
    move_to(home_commit_, home_);
  } catch (const std::runtime_error& error) {
    will_.reset();
    throw EnvironmentError(
        fmt::format("cannot take {} back to {}: {}", root_.string(), home_, error.what()));
  }
  will_.reset();
  if (build_.empty() || built_ == home_commit_) return;
  std::optional<std::string> problem = "the run was stopped";
  if (!stop_requested()) {
    say_(fmt::format("Building {} again.", home_));
    try {
      problem = build();
    } catch (const Interrupted&) {
      problem = "its build was stopped";
    }
  }
  if (!problem) return;
  say_(fmt::format("{} is back on {}, but must be built again: {}.", root_.string(), home_,
                   *problem));
}

void Checkout::move_to(const std::string& commit, const std::string& name) {
  set_edits_aside();
  set_obstacles_aside(commit);
  // Python takes a .pyc for current if its source has the same size and the same time in whole
  // seconds, and some build tools do likewise. So no two commits write files in one second.
  const auto next_second = std::chrono::floor<std::chrono::seconds>(last_write_) + 1s + clock_lag;
  if (commit != current_) {
    std::this_thread::sleep_for(
        std::min<Seconds>(2s, next_second - std::chrono::system_clock::now()));
  }
  try {
    git_.run(checking_out(name));
  } catch (const EnvironmentError&) {
    // A hook that fails afterwards makes git fail too.
    if (git_.ask({"rev-parse", "HEAD"}) != commit) throw;
  }
  if (commit != current_) last_write_ = std::chrono::system_clock::now();
  current_ = commit;
}

/// The checkout was clean, so these are a build's, or the user has gone on working in it.
void Checkout::set_edits_aside() {
  const auto diff = [](const char* form) {
    return Git::Words{"diff-index", "--ignore-submodules=all", "-z", form, "HEAD", "--"};
  };
  git_.ask({"update-index", "-q", "--refresh"});
  const Git::Words edited = git_.list(diff("--name-only"), '\0');
  if (edited.empty()) return;
  const fs::path patch = unused_path(".patch");
  write_file(patch, git_.run(diff("--binary")));
  Git::Words undo = {"restore", "--source=HEAD", "--staged", "--worktree", "--"};
  undo.insert(undo.end(), edited.begin(), edited.end());
  git_.run(undo);
  last_write_ = std::chrono::system_clock::now();
  say_(fmt::format("Tracked files were changed meanwhile; the changes are now in {}.",
                   patch.string()));
}

/// A build may have generated a file that another commit tracks. One that the user had before stays
/// where it is, and git then refuses that commit.
void Checkout::set_obstacles_aside(const std::string& commit) {
  const fs::path aside = unused_path(".files");
  for (const std::string& name : git_.list(
           {"diff-tree", "-r", "-z", "--name-only", "--diff-filter=A", "HEAD", commit}, '\0')) {
    const fs::path path = root_ / name;
    const fs::file_status status = fs::symlink_status(path);
    if (!fs::exists(status) || fs::is_directory(status)) continue;
    // The link may be tracked, and lead to files that are no part of the checkout.
    if (fs::weakly_canonical(path.parent_path()) != path.parent_path()) continue;
    std::error_code dangling;
    if (commit != home_commit_ && fs::last_write_time(path, dangling) < began_) continue;
    fs::create_directories((aside / name).parent_path());
    fs::copy(path, aside / name, fs::copy_options::copy_symlinks);
    fs::remove(path);
  }
  if (!fs::exists(aside)) return;
  say_(fmt::format("New files were in the way of {}; they are now in {}.", short_hash(commit),
                   aside.string()));
}

fs::path Checkout::unused_path(const std::string& suffix) const {
  fs::path path = keep_ / (short_hash(current_) + suffix);
  for (int number = 2; fs::exists(path); ++number) {
    path = keep_ / fmt::format("{}.{}{}", short_hash(current_), number, suffix);
  }
  return path;
}

std::optional<std::string> Checkout::build() {
  if (build_.empty()) return std::nullopt;
  built_ = current_;
  const fs::path log = keep_ / (short_hash(current_) + ".log");
  fs::create_directories(keep_);
  Scratch scratch;
  Process process({.program = "/bin/sh",
                   .arguments = {"-c", build_script, "build", folder_, build_, fs::absolute(log)},
                   .cache_variables = {}},
                  scratch);
  const Ending ending =
      process.wait({Seconds::max(), std::numeric_limits<std::int64_t>::max()}, {});
  last_write_ = std::chrono::system_clock::now();
  if (ending.cause == Ending::Cause::Exit && ending.code == 0) return std::nullopt;
  return fmt::format("it does not build ({}, see {})", failure_of(ending).message, log.string());
}

}  // namespace conformance
