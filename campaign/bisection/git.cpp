#include "campaign/bisection/git.h"

#include <array>
#include <csignal>
#include <cstring>
#include <sstream>

#include <boost/algorithm/string/trim.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/process/v2/process.hpp>
#include <boost/process/v2/stdio.hpp>
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "program/error.h"

namespace conformance {
namespace {

namespace bp = boost::process::v2;

[[noreturn]] void fail_to_start(int error) {
  throw EnvironmentError(fmt::format("cannot start git: {}", std::strerror(error)));
}

/// It stands in for a pipe, which would have to be read while the child runs.
class MemoryFile {
 public:
  MemoryFile() : descriptor_(memfd_create("git", MFD_CLOEXEC)) {
    if (descriptor_ < 0) fail_to_start(errno);
  }
  ~MemoryFile() { close(descriptor_); }
  MemoryFile(const MemoryFile&) = delete;

  int descriptor() const { return descriptor_; }
  std::string text() const {
    std::string text(lseek(descriptor_, 0, SEEK_END), '\0');
    if (pread(descriptor_, text.data(), text.size(), 0) != std::ssize(text)) {
      throw EnvironmentError("cannot read what git wrote");
    }
    return text;
  }

 private:
  int descriptor_;
};

/// Runs in the child. Ctrl-C does not reach a process group of its own.
struct OwnGroup {
  static boost::system::error_code on_exec_setup(auto& /*launcher*/, const auto& /*program*/,
                                                 auto& /*argv*/) {
    setpgid(0, 0);
    return {};
  }
};

int spawn(const Git::Words& words, int input, int output, int errors) {
  boost::asio::io_context context;
  try {
    bp::process child(context, "/usr/bin/env", words, bp::process_stdio{input, output, errors},
                      OwnGroup{});
    return child.detach().id();
  } catch (const boost::system::system_error& error) {
    fail_to_start(error.code().value());
  }
}

bool succeeds(int process) {
  int status = -1;
  while (waitpid(process, &status, 0) < 0 && errno == EINTR) {
  }
  return status == 0;
}

}  // namespace

Git::Words Git::command(Words launcher, const Words& arguments) const {
  launcher.insert(launcher.end(), {"git", "--literal-pathspecs", "-C", folder_.string()});
  launcher.insert(launcher.end(), arguments.begin(), arguments.end());
  return launcher;
}

Git::Reply Git::execute(const Words& arguments) const {
  const MemoryFile input;
  const MemoryFile output;
  const MemoryFile errors;
  const bool succeeded = succeeds(
      spawn(command({}, arguments), input.descriptor(), output.descriptor(), errors.descriptor()));
  return {succeeded, output.text(), boost::trim_copy(errors.text())};
}

std::string Git::run(const Words& arguments) const {
  Reply reply = execute(arguments);
  if (!reply.succeeded) {
    throw EnvironmentError(fmt::format("git {} failed: {}", arguments.front(), reply.errors));
  }
  return std::move(reply.output);
}

std::optional<std::string> Git::ask(const Words& arguments) const {
  const Reply reply = execute(arguments);
  if (!reply.succeeded) return std::nullopt;
  return reply.output.substr(0, reply.output.find('\n'));
}

Git::Words Git::list(const Words& arguments, char separator) const {
  std::istringstream output(run(arguments));
  Words pieces;
  for (std::string piece; std::getline(output, piece, separator);) pieces.push_back(piece);
  return pieces;
}

Git::LastWill::LastWill(const Git& git, const Words& arguments) {
  const MemoryFile output;
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) fail_to_start(errno);
  // The pipe closes when this process ends. A command that was under way then needs a moment more.
  const Words shell = {"/bin/sh", "-c", R"(read -r _; "$@" || { sleep 5; "$@"; })", "last-will"};
  process_ =
      spawn(git.command(shell, arguments), ends[0], output.descriptor(), output.descriptor());
  close(ends[0]);
  pipe_ = ends[1];
}

Git::LastWill::~LastWill() {
  kill(process_, SIGKILL);
  succeeds(process_);
  close(pipe_);
}

}  // namespace conformance
