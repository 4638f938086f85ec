#include "campaign/suites/script_case.h"

#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>

#include "campaign/workers/launch.h"
#include "program/error.h"
#include "program/files.h"

namespace conformance {
namespace {

Setup setup_for(const SuiteCase& test, Setup setup) {
  setup.python = python_for({.installation = test.target}, setup);
  return setup;
}

ScriptCommand write_script(const SuiteCase& test, Scratch& scratch) {
  const std::filesystem::path path =
      scratch.unique_path("case") / (boost::replace_all_copy(test.name, "/", "_") + ".py");
  write_file(path, test.script);
  return {.path = path, .imports = test.imports};
}

}  // namespace

ScriptCase::ScriptCase(const SuiteCase& test, Tester& tester)
    : test_(test),
      tester_(tester),
      setup_(setup_for(test, tester.setup())),
      subject_(write_script(test, tester.scratch()), setup_, [](const std::string& /*note*/) {}) {}

Subject::Result ScriptCase::test(const Target& target) const {
  const bool needs_program = !tester_.declaration(target).answers.contains(Request::Scripts);
  const Clock::time_point start = Clock::now();
  try {
    if (needs_program && !subject_.capture().program) {
      return {{{Verdict::Unsupported, "cannot capture " + subject_.capture().refusal}}};
    }
    Subject::Result result = subject_.test(tester_, target);
    result.test.time = Clock::now() - start;
    return result;
  } catch (const UserError& error) {
    // A shipped script is sound, so its Python is at fault.
    throw EnvironmentError(fmt::format(
        "{} cannot run on {}: {}\n`./dev target {}` installs what it needs, or --python names a "
        "Python that has that",
        test_.name, setup_.python.string(), error.what(), test_.target));
  }
}

}  // namespace conformance
