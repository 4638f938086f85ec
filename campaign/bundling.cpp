#include "campaign/bundling.h"

#include <algorithm>
#include <fstream>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "bundle/compare.h"
#include "bundle/format.h"
#include "campaign/tally.h"
#include "campaign/triage/cause.h"
#include "campaign/triage/draft.h"
#include "campaign/triage/finding_folder.h"
#include "campaign/workers/launch.h"
#include "program/confinement.h"
#include "program/edits.h"
#include "program/error.h"
#include "program/files.h"
#include "program/installation.h"
#include "program/json/layout.h"

namespace conformance {
namespace {

namespace fs = std::filesystem;

/// The workloads are written in Python, which the device's machine may lack.
std::string workload_cases(Scratch& scratch) {
  Process process({default_python(), {"-B", installed_data("workloads/cases.py")}}, scratch);
  auto answer = process.receive(overhead_limits({}), {});
  if (const auto* ending = std::get_if<Ending>(&answer))
    throw EnvironmentError("cannot list the workloads:\n" + ending->log);
  return std::get<std::string>(std::move(answer));
}

/// Its line in a bundle has more than these, and takes long to work out.
std::size_t bytes_in(const Outcome& outcome) {
  std::size_t bytes = 0;
  for (const StepRecord& step : outcome.compiled) {
    for (const Observation& each : step.observations) bytes += each.values.data.bytes().size();
  }
  return bytes;
}

void absorb(Store& store, Tester& tester, const bundle::Results& results) {
  const std::string target =
      json_line(Json::array({results.backend, Switches{}, results.environment}));
  std::int64_t new_findings = 0;
  Tally tally;
  for (const auto& [name, own_judgement, program, outcome] : results.cases) {
    const Judgement judgement =
        program && outcome ? tester.reference().judge(*program, *outcome) : own_judgement;
    tally.add(results.backend, {judgement}, name);
    if (!program) continue;
    Finding finding{.backend = results.backend,
                    .environment = results.environment,
                    .rules = results.rules(),
                    .program = *program,
                    .unreduced = true,
                    .judgement = judgement,
                    .original = *program,
                    .source = name};
    if (!is_failure(finding.judgement.verdict)) continue;
    describe_finding(tester, finding);
    const std::string cause = cause_of(finding);
    const std::optional<std::string> earlier = store.finding_with_cause(cause);
    finding.id = earlier.value_or(fresh_id(store, cause));
    if (!earlier) write_finding(finding_folder(store.folder(), finding), finding);
    store.add_finding(target, cause, finding);
    new_findings += earlier ? 0 : 1;
  }
  store.record_import(results.run, {.cases = std::ssize(results.cases), .findings = new_findings},
                      tally.counts().results());
  store.record_environment(results.backend, results.environment);
}

}  // namespace

std::optional<std::string> bundle_line(Tester& tester, const std::string& name, Program program,
                                       std::size_t most_bytes) {
  const std::optional<Trace> trace = trace_and_fit(program, tester.tracer());
  if (!trace || trace->failed_step) return std::nullopt;
  const auto answer = tester.execute(program, {find_backend("cpu"), {{"fallback", "false"}}});
  const auto* outcome = std::get_if<Outcome>(&answer);
  if (!outcome || outcome->unsupported || bytes_in(*outcome) > most_bytes) return std::nullopt;
  const std::optional<Expectation> expected = tester.reference().expect(program);
  if (!expected || bundle::compare(*expected, *outcome).verdict != Verdict::Pass)
    return std::nullopt;
  std::string line = bundle::print_line(bundle::Case{name, std::move(program), *expected});
  return line.size() <= most_bytes ? std::optional(std::move(line)) : std::nullopt;
}

void expect_room_for_bundle(const fs::path& folder) {
  std::string header;
  std::getline(std::ifstream(folder / bundle::cases_file), header);
  if (header + '\n' == bundle::cases_header()) return;
  for (const char* name : {"run", "workloads", bundle::cases_file}) {
    if (!fs::exists(fs::symlink_status(folder / name))) continue;
    throw UserError(fmt::format("{} is not a bundle, and has its own '{}'; choose another --out",
                                folder.string(), name));
  }
}

std::uintmax_t write_bundle(const fs::path& folder, const std::vector<std::string>& lines,
                            Scratch& scratch) {
  std::map<fs::path, std::string> files = {
      {"run", read_file(installed_program("conformance-runner"))},
      {"workloads/cases.json", workload_cases(scratch)},
      {bundle::cases_file, bundle::cases_header()}};
  for (const fs::path name : {"workloads/workloads.py", "workloads/peers.py"})
    files[name] = read_file(installed_data(name.string()));
  for (const std::string& line : lines) files[bundle::cases_file] += line;
  std::uintmax_t total = 0;
  for (const auto& [name, contents] : files) {
    write_file(folder / name, contents);
    total += contents.size();
  }
  fs::permissions(folder / "run",
                  fs::perms::owner_exec | fs::perms::group_exec | fs::perms::others_exec,
                  fs::perm_options::add);
  return total;
}

std::vector<fs::path> device_results(const fs::path& folder) {
  std::vector<fs::path> files;
  std::error_code absent;
  // The folder may be the bundle itself.
  for (const fs::path& place : {folder, folder / "results"}) {
    for (const fs::path& file : fs::directory_iterator(place, absent)) {
      if (file.string().ends_with(bundle::results_file)) files.push_back(file);
    }
  }
  std::ranges::sort(files);
  return files;
}

void absorb_device_results(Store& store) {
  for (const fs::path& file : device_results(store.folder())) {
    const bundle::Results results = bundle::load_results(file);
    if (store.has_run(results.run)) continue;
    for (const bundle::Result& result : results.cases) {
      if (result.program) expect_confined(*result.program);
    }
    const Setup setup;
    Scratch scratch;
    Tester tester(setup, scratch);
    absorb(store, tester, results);
  }
}

}  // namespace conformance
