#include "corpus/suite.h"

#include <algorithm>
#include <filesystem>
#include <iterator>
#include <random>
#include <set>
#include <sstream>

#include <boost/algorithm/string/case_conv.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "corpus/notation/notation.h"
#include "corpus/suite_file.h"
#include "program/confinement.h"
#include "program/error.h"
#include "program/files.h"
#include "program/installation.h"
#include "program/json/case.h"

namespace conformance {
namespace {

namespace fs = std::filesystem;

/// Every shipped suite is a folder or a file in corpus/suites/, but for the folders of cases.
std::map<std::string, fs::path> shipped_suites() {
  const fs::path corpus = installed_data("corpus");
  std::map<std::string, fs::path> suites;
  for (const char* name : {"bugs", "regressions"}) suites[name] = corpus / name;
  for (const fs::path& path : fs::directory_iterator(corpus / "bugs")) {
    if (fs::is_directory(path)) suites["bugs/" + path.filename().string()] = path;
  }
  for (const fs::path& path : fs::directory_iterator(corpus / "suites")) {
    if (fs::is_directory(path) || path.extension() == ".toml") suites[path.stem()] = path;
  }
  return suites;
}

/// A case's data depends on its name alone, so adding a case changes no other.
std::uint64_t seed_of(const std::string& name) {
  std::seed_seq letters(name.begin(), name.end());
  return std::mt19937_64(letters)();
}

std::vector<std::string> words_of(const std::string& text) {
  std::istringstream words(text);
  return {std::istream_iterator<std::string>(words), {}};
}

void add_suite_file(const fs::path& path, std::vector<SuiteCase>& cases) {
  const std::string contents = read_text(path);
  std::string place = path.string();
  try {
    for (const CaseText& text : expand_suite_file(contents)) {
      place = fmt::format("{}:{}: case '{}'", path.string(), text.line, text.name);
      const bool is_script = !text.script.empty();
      cases.push_back({text.name, text.op, text.dtype,
                       is_script ? Program{} : read_notation(text.code, seed_of(text.name)),
                       text.script, text.target, words_of(text.imports), text.without_gradients});
      expect_confined(cases.back().program);
    }
  } catch (const UserError& error) {
    throw UserError(fmt::format("{}: {}", place, error.what()));
  }
}

/// A case file stands in the matrix under its last operator and its first input's dtype.
void add_case_file(const fs::path& path, std::vector<SuiteCase>& cases) {
  Program program = load_case(path);
  const std::vector<Statement*> body = operators_in(program.functions.front().body);
  const std::vector<const Tensor*> inputs = input_tensors(program);
  cases.push_back({path.stem(), body.empty() ? "(none)" : body.back()->op,
                   inputs.empty() ? DType::Float32 : inputs.front()->dtype, std::move(program)});
}

std::string kind_of(const fs::path& file) {
  return boost::to_lower_copy(file.extension().string());
}

void add_path(const fs::path& path, std::vector<SuiteCase>& cases) {
  if (!fs::is_directory(path)) {
    return kind_of(path) == ".json" ? add_case_file(path, cases) : add_suite_file(path, cases);
  }
  for (const fs::path& file : std::set<fs::path>(fs::directory_iterator(path), {})) {
    // Editors and macOS leave hidden files beside the real ones.
    if (file.filename().string().starts_with('.')) continue;
    if (kind_of(file) == ".json") add_case_file(file, cases);
    if (kind_of(file) == ".toml") add_suite_file(file, cases);
  }
}

}  // namespace

std::string suite_name(const std::string& typed) {
  std::error_code ignored;
  return fs::exists(typed, ignored) ? typed : boost::to_lower_copy(typed);
}

std::vector<SuiteCase> load_suite(const std::string& name_or_path,
                                  std::vector<std::string> other_names) {
  const auto shipped = shipped_suites();
  const std::string name = suite_name(name_or_path);
  const fs::path path = shipped.contains(name) ? shipped.at(name) : fs::path(name_or_path);
  if (std::error_code ignored; !fs::exists(path, ignored)) {
    std::ranges::move(suite_names(), std::back_inserter(other_names));
    std::ranges::sort(other_names);
    throw UserError(fmt::format("'{}' is neither a file nor one of the suites {}", name_or_path,
                                fmt::join(other_names, ", ")));
  }
  std::vector<SuiteCase> cases;
  add_path(path, cases);
  if (cases.empty()) throw UserError(fmt::format("{}: the suite has no cases", path.string()));
  std::set<std::string_view> names;
  for (const SuiteCase& test : cases) {
    if (!test.script.empty() && !shipped.contains(name)) {
      throw UserError(fmt::format(
          "{}: case '{}' is a script, which a suite file must not run; `check` runs scripts",
          path.string(), test.name));
    }
    if (!names.insert(test.name).second) {
      throw UserError(fmt::format("{}: two cases are called '{}'", path.string(), test.name));
    }
  }
  return cases;
}

std::vector<std::string> suite_names() {
  std::vector<std::string> names;
  for (const auto& [name, path] : shipped_suites()) names.push_back(name);
  return names;
}

}  // namespace conformance
