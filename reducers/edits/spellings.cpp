#include "program/catalogue.h"
#include "reducers/edit.h"

namespace conformance {

/// `torch.ops.aten.mul(a, b)` in a report should mean that `a * b` does not fail.
void use_plain_spellings(Program& program, const Trace& /*trace*/, Sites& sites) {
  for (Function& function : program.functions) {
    for (Statement* statement : operators_in(function.body)) {
      if (statement->spelling == Spelling::Aten && find_operator(statement->op) && sites.take()) {
        statement->spelling = Spelling::Function;
      }
    }
  }
}

void drop_idioms(Program& program, const Trace& /*trace*/, Sites& sites) {
  for (Function& function : program.functions) {
    for (Statement* statement : statements_in(function.body)) {
      if (statement->idiom != Idiom::Plain && sites.take()) statement->idiom = Idiom::Plain;
    }
  }
}

}  // namespace conformance
