#include <iterator>
#include <set>
#include <sstream>
#include <string>

#include <gmock/gmock.h>

#include "backends/compiler/lowerings/lowering.h"
#include "program/catalogue.h"
#include "program/files.h"

namespace conformance::compiler::frontend {
namespace {

/// The last column of the table under "Operators".
std::set<std::string> documented_operators() {
  const std::string page = read_file(COMPILER_MANUAL);
  const std::size_t start = page.find("\n| `", page.find("\n## Operators"));
  std::istringstream table(page.substr(start + 1, page.find("\n\n", start) - start));
  std::set<std::string> names;
  for (std::string row; std::getline(table, row);) {
    std::istringstream words(row.substr(row.find('|', 1)));
    names.insert(std::istream_iterator<std::string>(words), {});
  }
  names.erase("|");
  return names;
}

TEST(Lowerings, AreTheOnesThatTheManualLists) {
  std::set<std::string> lowered;
  for (const Operator& op : catalogue()) {
    // `copy_` is lowered as the in-place form of `copy`.
    const std::string_view name = op.name.substr(0, op.name.find_last_not_of('_') + 1);
    if (find_lowering(name) != nullptr) lowered.emplace(op.name);
  }
  EXPECT_THAT(documented_operators(), testing::ContainerEq(lowered));
}

}  // namespace
}  // namespace conformance::compiler::frontend
