#include "campaign/suites/selection.h"

#include <algorithm>

#include <fmt/format.h>
#include <fnmatch.h>

#include "generators/profile.h"
#include "program/error.h"

namespace conformance {

Selection::Selection(std::string glob, std::vector<std::string> operators,
                     const std::vector<std::string>& dtypes)
    : glob_(std::move(glob)),
      typed_operators_(std::move(operators)),
      dtypes_(dtypes.empty() ? every_dtype : DTypes{}) {
  for (const std::string& name : typed_operators_) {
    if (!name.starts_with('@')) {
      rows_.insert(plain_operator(name));
      continue;
    }
    for (const Operator* row : operators_named(name)) rows_.emplace(row->name);
  }
  for (const std::string& name : dtypes) {
    for (const DType dtype : dtypes_named(name)) dtypes_ |= dtype;
  }
}

bool Selection::has_cell(const std::string& op, DType dtype) const {
  return dtypes_.contains(dtype) &&
         (typed_operators_.empty() || rows_.contains(plain_operator(op)));
}

bool Selection::may_have(const std::string& beginning) const {
  const std::string literal = glob_.substr(0, glob_.find_first_of("*?[\\@+!"));
  return literal.starts_with(beginning) || beginning.starts_with(literal);
}

std::vector<SuiteCase> Selection::pick(std::vector<SuiteCase> cases,
                                       const std::string& suite) const {
  for (const std::string& name : typed_operators_) {
    const std::string op = plain_operator(name);
    const auto has_it = [&](const SuiteCase& test) { return plain_operator(test.op) == op; };
    if (!name.starts_with('@') && !find_operator(op) && std::ranges::none_of(cases, has_it)) {
      throw UserError(
          fmt::format("--ops: there is no operator '{}', and no such row in {}", name, suite));
    }
  }
  std::erase_if(cases, [&](const SuiteCase& test) { return !has_cell(test.op, test.dtype); });
  const std::string example = cases.empty() ? "" : cases.front().name;
  std::erase_if(cases, [&](const SuiteCase& test) {
    return fnmatch(glob_.c_str(), test.name.c_str(), FNM_EXTMATCH) != 0;
  });
  if (!cases.empty()) return cases;
  throw UserError(
      example.empty()
          ? fmt::format("no case of {} has what --ops, --dtypes and --filter pick", suite)
          : fmt::format("no case of {} matches '{}'; names look like '{}'", suite, glob_, example));
}

}  // namespace conformance
