#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "program/scalar.h"

namespace conformance::notation {

struct Expression {
  enum class Kind {
    Name,        ///< `text`; also `None` and `...`
    Number,      ///< `number`
    String,      ///< `text`
    List,        ///< `[parts...]`, or `(parts...)` if `text` is "("
    Attribute,   ///< `parts[0].text`
    Call,        ///< `parts[0](parts[1]...)`
    Keyword,     ///< `text=parts[0]`, in a call
    Annotation,  ///< `text: parts[0]`, in a `def`
    Subscript,   ///< `parts[0][parts[1]...]`
    Slice,       ///< `parts[0]:parts[1]:parts[2]`, with `None` for what is left out
    Operator,    ///< `text parts[0]` or `parts[0] text parts[1]`
  };

  Kind kind = Kind::Name;
  std::string text;
  std::vector<Expression> parts;
  Scalar number;

  bool is_name(std::string_view name) const { return kind == Kind::Name && text == name; }
};

/// One logical line: `targets symbol values`, where the symbol is `=`, `+=` or the like; or
/// `symbol values`, where it is a keyword or empty. `for` has targets too.
struct Line {
  int number = 0;
  std::size_t indent = 0;
  std::vector<Expression> targets;
  std::string symbol;
  std::vector<Expression> values;
};

/// Parses a small subset of Python. A sign, `a + bj` and `complex(a, b)` on numbers are folded, and
/// `True`, `False`, `inf` and `nan` are numbers. Throws UserError, naming the line.
std::vector<Line> parse_lines(std::string_view text);

/// `fft.fft` for a name or a chain of attributes of one; otherwise empty.
std::string dotted_name(const Expression& expression);

}  // namespace conformance::notation
