#pragma once

#include <cstddef>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "program/program.h"

namespace conformance {

/// What a statement is. docs/control-flow.md defines all but the first.
enum class Construct {
  Operator,

  Let,
  Set,
  /// One of `Calculation`.
  Calculate,

  IsComplex,
  IsFloatingPoint,
  Numel,
  Dim,
  Size,
  DTypeOf,
  PromoteTypes,
  IsGradEnabled,

  Tuple,
  List,
  Dict,
  Len,
  GetItem,
  SetItem,
  Append,
  Unpack,

  If,
  For,
  While,
  Break,
  Continue,
  Def,
  Call,
  Return,
  /// One of `Combinator`.
  Combine,

  NoGrad,
  EnableGrad,
  SetGradEnabled,
  InferenceMode,
  Autocast,

  Assert,
  Check,
  Raise,
  Try,
  GraphBreak,
};

/// How many of something a construct has.
struct Range {
  static constexpr std::size_t many = -1;

  std::size_t least = 0;
  std::size_t most = least;

  bool contains(std::size_t count) const { return least <= count && count <= most; }
};

struct ConstructRow {
  Construct construct = Construct::Operator;
  /// What follows `py.` in a statement's `op`.
  std::string_view name;
  Range results;
  Range arguments;
  Range blocks;
  bool has_keywords = false;
};

/// Every construct but `Operator`, with a row for each calculation and each combinator.
std::span<const ConstructRow> constructs();

/// Null for an operator, or a name that is unknown.
const ConstructRow* find_construct(std::string_view op);
/// The statement must be valid.
Construct construct_of(const Statement& statement);

/// A statement of any construct but `Operator`, `Calculate` and `Combine`, with no result named
/// yet.
Statement make_statement(Construct construct, std::vector<Argument> arguments = {},
                         std::vector<Block> blocks = {});

/// Whether it is written with `with`. Such a block's names outlive it, unlike any other's.
bool is_mode_block(const Statement& statement);

/// The names that the statement defines for those after it.
std::vector<std::string> exports(const Statement& statement);

/// The variables that the block, or one within it, binds anew.
std::set<std::string> rebound_in(const Block& block);

/// The names of the constructs and idioms in a function, apart from those that only pass values on.
std::set<std::string> constructs_in(const Function& function);

/// Whether it has nothing but operators.
bool is_straight_line(const Function& function);

/// Whether a call can leave another grad mode than it found.
bool sets_grad_mode(const Function& function);

/// Whether a call can change anything but its results: a tensor, state or the grad mode.
bool has_side_effects(const Program& program, const Function& function);

/// The classes that a program can raise and catch. The first is the base of the others.
std::span<const std::string_view> exception_classes();

}  // namespace conformance
