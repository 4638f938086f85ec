#include "campaign/workers/process.h"

#include <csignal>
#include <cstring>
#include <fstream>
#include <thread>

#include <boost/asio/io_context.hpp>
#include <boost/asio/read_until.hpp>
#include <boost/asio/readable_pipe.hpp>
#include <boost/asio/writable_pipe.hpp>
#include <boost/asio/write.hpp>
#include <boost/process/v2/environment.hpp>
#include <boost/process/v2/process.hpp>
#include <boost/process/v2/stdio.hpp>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "campaign/workers/memory.h"
#include "campaign/workers/warm_servers.h"
#include "program/error.h"

namespace conformance {
namespace {

namespace asio = boost::asio;
namespace bp = boost::process::v2;
namespace fs = std::filesystem;
using namespace std::chrono_literals;
using ErrorCode = boost::system::error_code;

constexpr auto poll_interval = 20ms;
/// Finding a process's children means reading all of /proc, so it is done less often.
constexpr auto group_poll_interval = 1s;
constexpr std::size_t max_line_bytes = std::size_t{1} << 30;

/// Runs in the child, between fork and exec.
struct Confine {
  static ErrorCode on_exec_setup(auto& /*launcher*/, const auto& /*program*/, auto& /*argv*/) {
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    std::signal(SIGPIPE, SIG_DFL);
    const rlimit no_core{0, 0};
    setrlimit(RLIMIT_CORE, &no_core);
    return {};
  }
};

std::vector<std::string> environment_of(CommandLine command, const fs::path& cache) {
  for (const std::string& name : command.cache_variables) command.environment[name] = cache;
  std::vector<std::string> entries;
  entries.reserve(command.environment.size());
  for (const auto& [name, value] : command.environment) entries.push_back(name + "=" + value);
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string text = *entry;
    if (!command.environment.contains(text.substr(0, text.find('=')))) entries.push_back(text);
  }
  return entries;
}

/// Unlike Asio's own, this pipe is not inherited by the children of other jobs.
void connect(asio::readable_pipe& reader, asio::writable_pipe& writer) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) {
    throw EnvironmentError(std::string("cannot make a pipe: ") + std::strerror(errno));
  }
  reader.assign(ends[0]);
  writer.assign(ends[1]);
}

std::string tail_of(const fs::path& path, std::streamoff bytes) {
  std::ifstream file(path, std::ios::binary | std::ios::ate);
  file.seekg(std::max<std::streamoff>(0, file.tellg() - bytes));
  return {std::istreambuf_iterator<char>(file), {}};
}

}  // namespace

struct Process::State {
  Scratch& scratch;
  std::streamoff log_bytes;
  Scratch::Cache cache = scratch.cache();
  asio::io_context context{1};
  asio::writable_pipe input{context};
  asio::readable_pipe output{context};
  /// Its id, or 0 once it has been reaped.
  int child = 0;
  fs::path log_path = scratch.unique_path("log");
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> log{nullptr, std::fclose};
  std::string outgoing;
  std::string incoming;
  /// Set when a read ends: the length of the line, or 0 once the output is closed.
  std::optional<std::size_t> line_length;
  Clock::time_point began = Clock::now();
  Clock::time_point last_group_poll = began;

  void spawn(const CommandLine& command) {
    try {
      child = bp::process(context, command.program.string(), command.arguments,
                          bp::process_stdio{input, output, log.get()},
                          bp::process_environment(environment_of(command, *cache)), Confine{})
                  .detach()
                  .id();
    } catch (const boost::system::system_error& error) {
      throw EnvironmentError("cannot start " + command.program.string() + ": " +
                             error.code().message());
    }
  }

  /// Does nothing if the command's server fails.
  void fork(const CommandLine& command) {
    asio::readable_pipe its_input(context);
    asio::writable_pipe its_output(context);
    connect(its_input, input);
    connect(output, its_output);
    const std::array streams{its_input.native_handle(), its_output.native_handle(),
                             fileno(log.get())};
    if (auto forked = scratch.servers().fork(command, streams)) {
      child = forked->process;
      cache = std::move(forked->cache);
    } else {
      input.close();
      output.close();
    }
  }

  /// Looks without reaping, so that the id, which is also the group's, cannot be reused yet.
  bool has_exited() const {
    siginfo_t status{};
    waitid(P_PID, child, &status, WEXITED | WNOHANG | WNOWAIT);
    return status.si_pid != 0;
  }

  std::optional<Ending::Cause> broken_limit(const Limits& limits) {
    const auto now = Clock::now();
    if (now - began > limits.time) return Ending::Cause::TimeLimit;
    const bool whole_group = now - last_group_poll > group_poll_interval;
    if (whole_group) last_group_poll = now;
    const auto bytes = (whole_group ? group_resident_bytes : process_resident_bytes)(child);
    if (bytes > limits.memory) return Ending::Cause::MemoryLimit;
    return std::nullopt;
  }

  /// Kills what is left of the group, and reaps the child and any orphans that have come to us.
  Ending end(std::optional<Ending::Cause> limit) {
    kill(-child, SIGKILL);
    kill(child, SIGKILL);
    scratch.janitor().release(child);
    int status = 0;
    TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
    while (TEMP_FAILURE_RETRY(waitpid(-child, nullptr, 0)) > 0) {
    }
    child = 0;
    if (limit) return {*limit, 0, tail_of(log_path, log_bytes)};
    if (WIFSIGNALED(status))
      return {Ending::Cause::Signal, WTERMSIG(status), tail_of(log_path, log_bytes)};
    return {Ending::Cause::Exit, WEXITSTATUS(status), tail_of(log_path, log_bytes)};
  }
};

Process::Process(const CommandLine& command, Scratch& scratch)
    : state_(std::make_unique<State>(scratch, command.log_bytes)) {
  // Writing to a worker that has died must be an error and not our own end.
  std::signal(SIGPIPE, SIG_IGN);
  state_->log.reset(std::fopen(state_->log_path.c_str(), "ae"));
  if (!state_->log) throw EnvironmentError("cannot write " + state_->log_path.string());
  if (command.server) state_->fork(command);
  if (state_->child == 0) state_->spawn(command);
  scratch.janitor().watch(state_->child);
}

Process::~Process() {
  if (state_->child != 0) state_->end(std::nullopt);
  std::error_code ignored;
  fs::remove(state_->log_path, ignored);
}

void Process::send(std::string line) {
  State& state = *state_;
  std::ignore = ftruncate(fileno(state.log.get()), 0);
  state.began = state.last_group_poll = Clock::now();
  state.outgoing = std::move(line) + '\n';
  // A failed write means that the process has ended, which `receive` will report.
  asio::async_write(state.input, asio::buffer(state.outgoing), [](ErrorCode, std::size_t) {});
}

std::variant<std::string, Ending> Process::receive(const Limits& limits, const Deadline& deadline) {
  State& state = *state_;
  state.line_length.reset();
  asio::async_read_until(
      state.output, asio::dynamic_buffer(state.incoming, max_line_bytes), '\n',
      [&state](ErrorCode error, std::size_t length) { state.line_length = error ? 0 : length; });
  for (bool exited = false;; exited = state.has_exited()) {
    state.context.restart();
    state.context.run_for(poll_interval);
    if (state.line_length > 0) break;
    if (exited) return state.end(std::nullopt);
    if (const auto limit = state.broken_limit(limits)) return state.end(limit);
    deadline.enforce();
    if (state.line_length) std::this_thread::sleep_for(1ms);
  }
  std::string line = state.incoming.substr(0, *state.line_length - 1);
  state.incoming.erase(0, *state.line_length);
  return line;
}

Ending Process::wait(const Limits& limits, const Deadline& deadline) {
  for (;;) {
    auto next = receive(limits, deadline);
    if (auto* ending = std::get_if<Ending>(&next)) return std::move(*ending);
    if (const auto limit = state_->broken_limit(limits)) return state_->end(limit);
    deadline.enforce();
  }
}

std::int64_t Process::resident_bytes() const { return process_resident_bytes(state_->child); }

const Scratch::Cache& Process::cache() const { return state_->cache; }

bool Process::has_stale_cache() const { return state_->cache != state_->scratch.cache(); }

std::optional<fs::path> find_program(const std::string& name) {
  fs::path path = name.find('/') != name.npos
                      ? fs::path(name)
                      : fs::path(bp::environment::find_executable(name).string());
  if (fs::is_regular_file(path) && access(path.c_str(), X_OK) == 0) return path;
  return std::nullopt;
}

namespace {

Seconds cpu_time_of_process() {
  Seconds total{};
  for (const auto who : {RUSAGE_SELF, RUSAGE_CHILDREN}) {
    rusage usage{};
    getrusage(who, &usage);
    for (const timeval& time : {usage.ru_utime, usage.ru_stime}) {
      total += std::chrono::seconds(time.tv_sec) + std::chrono::microseconds(time.tv_usec);
    }
  }
  return total;
}

/// `exec` keeps the counts, so they begin with the launcher's, which may have run a whole build.
const Seconds cpu_time_at_start = cpu_time_of_process();

}  // namespace

Seconds cpu_time() { return cpu_time_of_process() - cpu_time_at_start; }

}  // namespace conformance
