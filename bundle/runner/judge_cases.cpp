// Cases run in a child process, which is replaced after a fault, a crash or a hang. The parent
// never touches the driver, as a context does not survive a fork.

#include <cstdlib>
#include <cstring>
#include <fstream>
#include <random>

#include <fmt/format.h>
#include <sys/wait.h>
#include <unistd.h>

#include "backends/compiler/cuda_generator.h"
#include "backends/compiler/worker/program_runner.h"
#include "bundle/compare.h"
#include "bundle/format.h"
#include "bundle/runner/runner.h"
#include "program/error.h"
#include "program/files.h"

namespace conformance::bundle {
namespace {

constexpr unsigned seconds_for_a_case = 120;
constexpr int cannot_run = 3;

void append(const Job& job, const Result& result) {
  if (!(std::ofstream(job.out / results_file, std::ios::app) << print_line(result) << std::flush)) {
    throw UserError(fmt::format("cannot write {}", (job.out / results_file).string()));
  }
  if (result.judgement.verdict == Verdict::Pass) return;
  fmt::print("{}: {}: {}\n", result.name, result.judgement.verdict, result.judgement.detail);
  std::fflush(stdout);
}

/// Runs until the end, or until the device is spoilt.
void run_from(const Job& job, const std::vector<Case>& cases, std::size_t next) {
  const std::shared_ptr<compiler::cuda::Device> device = job.open_device();
  if (!std::filesystem::exists(job.out / results_file)) {
    std::random_device random;
    write_file(job.out / results_file, results_header({fmt::format("{:x}{:x}", random(), random()),
                                                       job.backend, device->environment()}));
  }
  const compiler::Options options =
      compiler::on_device(without_cpu(), device, {.fault = job.kernel_fault, .waits = true});
  for (; next < cases.size(); ++next) {
    alarm(seconds_for_a_case);
    const auto& [name, program, expected] = cases[next];
    const Outcome outcome = compiler::run_program(program, options);
    Result result{name, compare(expected, outcome)};
    if (is_failure(result.judgement.verdict)) result = {name, result.judgement, program, outcome};
    append(job, result);
    if (outcome.spoils_worker) return;
  }
}

/// Returns the child's status, as `waitpid` gives it.
int run_in_child(const Job& job, const std::vector<Case>& cases, std::size_t next) {
  std::fflush(stdout);
  const pid_t child = fork();
  if (child < 0)
    throw EnvironmentError(fmt::format("cannot start a process: {}", std::strerror(errno)));
  if (child == 0) {
    try {
      run_from(job, cases, next);
    } catch (const std::runtime_error& error) {
      fmt::print(stderr, "run: {} cannot run here: {}\n", job.backend, error.what());
      _exit(cannot_run);
    } catch (const std::exception& error) {
      // The compiler's own bug, which the parent records as this case's crash.
      fmt::print(stderr, "run: {}\n", error.what());
      std::abort();
    }
    _exit(0);
  }
  int status = 0;
  waitpid(child, &status, 0);
  return status;
}

}  // namespace

int judge_cases(const Job& job) {
  const std::vector<Case> cases = load_cases(job.bundle / cases_file);
  const std::filesystem::path file = job.out / results_file;
  // The results of an earlier run are kept, under another name.
  for (int number = 1; std::filesystem::exists(file); ++number) {
    const auto older = job.out / fmt::format("{}-{}", number, results_file);
    if (!std::filesystem::exists(older)) std::filesystem::rename(file, older);
  }
  Results results;
  while (results.cases.size() < cases.size()) {
    const int status = run_in_child(job, cases, results.cases.size());
    if ((WIFEXITED(status) && WEXITSTATUS(status) == cannot_run) || !std::filesystem::exists(file))
      return cannot_run;
    results = load_results(file);
    if (status == 0 || results.cases.size() == cases.size()) continue;
    const Case& test = cases[results.cases.size()];
    const Failure death{"signal", strsignal(WTERMSIG(status))};
    const Judgement judgement =
        WTERMSIG(status) == SIGALRM
            ? Judgement{Verdict::Timeout, fmt::format("no result within {} s", seconds_for_a_case)}
            : Judgement{.verdict = Verdict::Crash, .detail = death.message, .failure = death};
    append(job, results.cases.emplace_back(test.name, judgement, test.program));
  }
  std::map<Verdict, std::size_t> counts;
  for (const Result& result : results.cases) ++counts[result.judgement.verdict];
  fmt::print("{} of {} cases pass on {}. `conformance report {}` shows them.\n",
             counts[Verdict::Pass], cases.size(),
             job.is_simulated() ? "a simulated GPU" : results.environment["device"],
             job.out.string());
  return counts[Verdict::Pass] == cases.size() ? 0 : 1;
}

}  // namespace conformance::bundle
