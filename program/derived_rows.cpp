#include "program/derived_rows.h"

namespace conformance {
namespace {

using enum Trait;

constexpr struct {
  std::string_view name;
  Group group;
  std::string_view dtypes;
  std::string_view module;
  bool member;
  Traits traits;
  std::string_view parts;
} rows[] = {
#include "program/derived_rows.inc"
};

}  // namespace

std::vector<Operator> derived_rows() {
  std::vector<Operator> operators;
  for (const auto& row : rows) {
    operators.push_back({.name = row.name,
                         .module = row.module,
                         .member = row.member,
                         .group = row.group,
                         .family = Family::Sampled,
                         .parts = row.parts,
                         .dtypes = lettered_dtypes(row.dtypes),
                         .traits = row.traits});
  }
  return operators;
}

DTypes lettered_dtypes(std::string_view letters) {
  constexpr std::string_view alphabet = "?BbhilegfdEFD";
  static_assert(alphabet.size() == all_dtypes.size());
  DTypes dtypes;
  for (const char letter : letters) dtypes |= all_dtypes.at(alphabet.find(letter));
  return dtypes;
}

}  // namespace conformance
