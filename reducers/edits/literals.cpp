#include "reducers/edit.h"

namespace conformance {
namespace {

void simplify_literals(Program& program, Sites& sites, Scalar (*simpler)(const Scalar&)) {
  for (Function& function : program.functions) {
    for (Statement* statement : statements_in(function.body)) {
      for_each_leaf(*statement, [&](Argument& argument) {
        auto* value = argument.as<Scalar>();
        if (value && simpler(*value) != *value && sites.take()) *value = simpler(*value);
      });
    }
  }
}

}  // namespace

void drop_keywords(Program& program, const Trace& /*trace*/, Sites& sites) {
  for (Function& function : program.functions) {
    for (Statement* statement : statements_in(function.body)) {
      std::erase_if(statement->keywords, [&](const Keyword&) { return sites.take(); });
    }
  }
}

void use_real_literals(Program& program, const Trace& /*trace*/, Sites& sites) {
  simplify_literals(program, sites, [](const Scalar& value) {
    return value.category() == Category::Complex ? Scalar(2.0) : value;
  });
}

/// Plain literals are not 0 or 1, which compilers treat specially. Small integers stay, as they are
/// often axes.
void use_plain_literals(Program& program, const Trace& /*trace*/, Sites& sites) {
  simplify_literals(program, sites, [](const Scalar& value) -> Scalar {
    switch (value.category()) {
      case Category::Bool: return value;
      case Category::Integer: return std::abs(value.to_double()) > 8 ? 2 : value;
      case Category::Floating: return 2.0;
      case Category::Complex: return std::complex(2.0, 1.0);
    }
    return value;
  });
}

}  // namespace conformance
