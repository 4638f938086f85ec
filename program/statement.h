#pragma once

#include <array>
#include <functional>
#include <string>
#include <variant>
#include <vector>

#include "program/dtype.h"
#include "program/scalar.h"

namespace conformance {

/// Python's `None`.
using None = std::monostate;

/// In a function, the name of a parameter, a result or a piece of state. In a step or as the
/// initial value of state, the name of one of the program's tensors.
struct Variable {
  std::string name;

  friend bool operator==(const Variable&, const Variable&) = default;
};

enum class MemoryFormat { Contiguous, Preserve, ChannelsLast, ChannelsLast3d };

constexpr auto enum_names(MemoryFormat /*tag*/) {
  return std::array{"contiguous_format", "preserve_format", "channels_last", "channels_last_3d"};
}

/// What can be passed to an operator. A `Scalar` here is a literal.
struct Argument {
  using List = std::vector<Argument>;

  std::variant<None, Variable, Scalar, DType, MemoryFormat, std::string, List> value;

  /// The alternative `T`, or null when the argument is something else.
  template <typename T>
  const T* as() const {
    return std::get_if<T>(&value);
  }
  template <typename T>
  T* as() {
    return std::get_if<T>(&value);
  }

  friend bool operator==(const Argument&, const Argument&) = default;
};

inline Argument variable(std::string name) { return {Variable{std::move(name)}}; }
inline Argument literal(Scalar value) { return {value}; }
Argument integer_list(const std::vector<std::int64_t>& values);

struct Keyword {
  std::string name;
  Argument value;

  friend bool operator==(const Keyword&, const Keyword&) = default;
};

/// How Python writes a call: `torch.add(a, b)`, `a.add(b)`, `a + b` or `torch.ops.aten.add(a, b)`.
/// It is a wish: a call that cannot be written that way is written in one that exists.
enum class Spelling { Function, Method, Operator, Aten };

constexpr auto enum_names(Spelling /*tag*/) {
  return std::array{"function", "method", "operator", "aten"};
}

/// A roundabout way for Python to write a statement, which changes nothing of its meaning. It is a
/// wish too.
enum class Idiom {
  Plain,
  Comprehension,
  Generator,
  Lambda,
  Closure,
  Star,
  Unpacking,
  Match,
  Decorator,
  Module,
};

constexpr auto enum_names(Idiom /*tag*/) {
  return std::array{"plain", "comprehension", "generator", "lambda",    "closure",
                    "star",  "unpacking",     "match",     "decorator", "module"};
}

struct Statement;
using Block = std::vector<Statement>;

/// `results = op(*arguments, **keywords)`, with the meaning that it has in eager PyTorch.
///
/// `op` is a catalogue name (`mul`, `fft.fft`), its in-place form (`mul_`), or a plain ATen call
/// (`aten.mul.Tensor`). The arguments choose the overload, as in Python. An operator that returns
/// a list or a tuple has one result per element. A statement may leave all its results unnamed.
///
/// An `op` such as `py.if` is a construct of Python's own, from flow/construct.h.
struct Statement {
  std::vector<std::string> results;
  std::string op;
  std::vector<Argument> arguments;
  std::vector<Keyword> keywords;
  Spelling spelling = Spelling::Function;
  Idiom idiom = Idiom::Plain;
  std::vector<Block> blocks;

  bool is_operator() const { return !op.starts_with("py."); }
  /// The keyword argument called `name`, or null.
  const Argument* keyword(std::string_view name) const;

  friend bool operator==(const Statement&, const Statement&) = default;
};

/// The statements of a block and of those within it, in the order of the text.
std::vector<Statement*> statements_in(Block& block);
std::vector<const Statement*> statements_in(const Block& block);
/// Those of them that call a PyTorch operator.
std::vector<Statement*> operators_in(Block& block);
std::vector<const Statement*> operators_in(const Block& block);

/// Visits each block within `block`, and then that one. A visit may change its block.
void for_each_block(Block& block, const std::function<void(Block&)>& visit);

/// Visits every argument that is not a list, in order, descending into lists and keywords but not
/// into blocks.
void for_each_leaf(Statement& statement, const std::function<void(Argument&)>& visit);
void for_each_leaf(const Statement& statement, const std::function<void(const Argument&)>& visit);

/// The variables that the statement reads, in order, with repeats.
std::vector<std::string> operands(const Statement& statement);

/// An operator's name without what marks a plain ATen call: `split` for `aten.split.Tensor`.
std::string_view base_name(std::string_view op);

/// How often the block, or one within it, reads the variable.
std::size_t count_reads(const Block& block, std::string_view name);

/// Whether the statement, or one within it, writes to a tensor: an in-place form, one with
/// `out=`, or a normalisation that updates its running statistics.
bool mutates(const Statement& statement);

}  // namespace conformance
