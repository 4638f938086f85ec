#include "corpus/notation/syntax.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <limits>
#include <utility>

#include <fmt/format.h>

#include "program/error.h"

namespace conformance::notation {
namespace {

using Kind = Expression::Kind;

constexpr int max_nesting = 64;
constexpr std::size_t max_line_tokens = 2048;

/// Longer symbols come before their prefixes.
constexpr std::string_view symbols[] = {"...", "**=", "//=", "**", "//", "==", "!=", "<=", ">=",
                                        "+=",  "-=",  "*=",  "/=", "%=", "+",  "-",  "*",  "/",
                                        "%",   "@",   "&",   "|",  "^",  "~",  "<",  ">",  "=",
                                        "(",   ")",   "[",   "]",  ",",  ":",  "."};

/// Python's binary operators, from the loosest to the tightest, `**` aside.
const std::vector<std::vector<std::string_view>> precedence = {
    {"or"}, {"and"},    {"==", "!=", "<", "<=", ">", ">="}, {"|"}, {"^"},
    {"&"},  {"+", "-"}, {"*", "/", "//", "%", "@"}};

constexpr std::size_t comparison_level = 2;

/// The keywords that start a line: with a colon at its end, and without.
constexpr std::string_view headers[] = {"def",  "if",  "else",   "for",    "while",
                                        "with", "try", "except", "finally"};
constexpr std::string_view commands[] = {"return",   "raise", "assert", "break",
                                         "continue", "pass",  "global", "nonlocal"};

[[noreturn]] void fail(int line, const std::string& cause) {
  throw UserError(fmt::format("line {}: {}", line, cause));
}

bool is_digit(char letter) { return '0' <= letter && letter <= '9'; }
bool is_word_letter(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_';
}

/// The length of the token that `text` starts with, or 0.
std::size_t token_length(std::string_view text) {
  if (text[0] == '"') {
    const std::size_t end = text.find_first_of("\"\n", 1);
    return end != std::string_view::npos && text[end] == '"' ? end + 1 : 0;
  }
  const bool is_number = is_digit(text[0]);
  const auto continues = [&](std::size_t at) {
    const bool is_exponent_sign =
        at > 0 && text[at - 1] == 'e' && (text[at] == '-' || text[at] == '+');
    return is_word_letter(text[at]) || (is_number && (text[at] == '.' || is_exponent_sign));
  };
  std::size_t length = 0;
  while (length < text.size() && continues(length)) ++length;
  if (length > 0) return length;
  for (const std::string_view symbol : symbols) {
    if (text.starts_with(symbol)) return symbol.size();
  }
  return 0;
}

struct TokenLine {
  int number = 0;
  std::size_t indent = 0;
  std::vector<std::string_view> tokens;
};

/// Logical lines: one goes on while a bracket is open.
std::vector<TokenLine> tokenize(std::string_view text) {
  std::vector<TokenLine> lines;
  int number = 1;
  int depth = 0;
  bool starts_line = true;
  for (std::size_t at = 0; at < text.size();) {
    if (text[at] == '#') {
      at = text.find('\n', at);
    } else if (std::isspace(static_cast<unsigned char>(text[at]))) {
      if (text[at] == '\n') ++number;
      starts_line |= text[at++] == '\n' && depth <= 0;
    } else {
      const std::string_view token = text.substr(at, token_length(text.substr(at)));
      if (token.empty()) fail(number, fmt::format("unexpected {:?}", text.substr(at, 1)));
      if (starts_line) lines.push_back({number, at - (text.rfind('\n', at) + 1)});
      starts_line = false;
      depth += (token == "(" || token == "[") - (token == ")" || token == "]");
      if (depth > max_nesting) fail(number, fmt::format("nested deeper than {}", max_nesting));
      lines.back().tokens.push_back(token);
      if (lines.back().tokens.size() > max_line_tokens) {
        fail(number, fmt::format("more than {} tokens in one statement", max_line_tokens));
      }
      at += token.size();
    }
  }
  return lines;
}

Expression number(Scalar value) { return {.kind = Kind::Number, .number = value}; }

bool is_number(const Expression& expression, Category category) {
  return expression.kind == Kind::Number && expression.number.category() == category;
}

bool is_real_number(const Expression& expression) {
  return is_number(expression, Category::Integer) || is_number(expression, Category::Floating);
}

Expression unary(std::string_view symbol, Expression operand) {
  if (symbol == "-" && is_number(operand, Category::Integer))
    return number(-operand.number.to_int());
  if (symbol == "-" && operand.kind == Kind::Number &&
      operand.number.category() > Category::Integer) {
    return number(Scalar(-operand.number.to_complex()).to(operand.number.category()));
  }
  return {Kind::Operator, std::string(symbol), {std::move(operand)}};
}

Expression binary(std::string_view symbol, Expression left, Expression right) {
  if ((symbol == "+" || symbol == "-") && is_real_number(left) &&
      is_number(right, Category::Complex)) {
    const std::complex<double> real = left.number.to_complex();
    return number(symbol == "+" ? real + right.number.to_complex()
                                : real - right.number.to_complex());
  }
  return {Kind::Operator, std::string(symbol), {std::move(left), std::move(right)}};
}

Expression call(std::vector<Expression> parts) {
  if (parts.size() == 3 && parts[0].is_name("complex") && is_real_number(parts[1]) &&
      is_real_number(parts[2])) {
    return number(std::complex(parts[1].number.to_double(), parts[2].number.to_double()));
  }
  return {Kind::Call, "", std::move(parts)};
}

class Parser {
 public:
  explicit Parser(const TokenLine& source) : source_(source) {}

  Line line() {
    Line line{source_.number, source_.indent};
    const bool is_header = std::ranges::count(headers, peek()) > 0;
    if (is_header || std::ranges::count(commands, peek()) > 0) line.symbol = take();
    if (line.symbol == "for") line.targets = sequence("in", &Parser::expression);
    line.values = sequence(is_header ? ":" : "", &Parser::expression);
    if (line.symbol.empty() && peek().ends_with('=')) {
      line.symbol = take();
      line.targets = std::exchange(line.values, sequence("", &Parser::expression));
    }
    if (!peek().empty()) unexpected();
    return line;
  }

 private:
  std::string_view peek(std::size_t ahead = 0) const {
    return next_ + ahead < source_.tokens.size() ? source_.tokens[next_ + ahead] : "";
  }

  std::string_view take() { return source_.tokens.at(next_++); }

  bool accept(std::string_view token) {
    if (peek() != token) return false;
    ++next_;
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) unexpected();
  }

  [[noreturn]] void unexpected() const {
    fail(source_.number,
         peek().empty() ? "the statement is incomplete" : fmt::format("unexpected '{}'", peek()));
  }

  /// Items with commas between them, and then `closer` unless that is empty.
  std::vector<Expression> sequence(std::string_view closer, Expression (Parser::*item)()) {
    std::vector<Expression> items;
    while (peek() != closer) {
      items.push_back((this->*item)());
      if (!accept(",")) break;
    }
    if (!closer.empty()) expect(closer);
    return items;
  }

  Expression expression() { return operation(0); }

  Expression operation(std::size_t level) {
    if (level == precedence.size()) return factor();
    if (level == comparison_level && accept("not")) return unary("not", operation(level));
    Expression left = operation(level + 1);
    while (std::ranges::count(precedence[level], peek()) > 0) {
      const std::string_view symbol = take();
      left = binary(symbol, std::move(left), operation(level + 1));
    }
    return left;
  }

  Expression factor() {
    if (peek() == "-" || peek() == "~") {
      const std::string_view symbol = take();
      return unary(symbol, factor());
    }
    Expression base = postfix();
    return accept("**") ? binary("**", std::move(base), factor()) : base;
  }

  Expression postfix() {
    Expression result = atom();
    while (true) {
      if (accept(".")) {
        result = {Kind::Attribute, name(), {std::move(result)}};
      } else if (peek() == "(" || peek() == "[") {
        const bool is_call = take() == "(";
        auto parts = is_call ? sequence(")", &Parser::argument) : sequence("]", &Parser::index);
        parts.insert(parts.begin(), std::move(result));
        result =
            is_call ? call(std::move(parts)) : Expression{Kind::Subscript, "", std::move(parts)};
      } else {
        return result;
      }
    }
  }

  Expression argument() {
    // The name of a switch has dots.
    std::size_t length = 1;
    while (peek(length) == ".") length += 2;
    if (peek(length) != "=" && peek(1) != ":") return expression();
    std::string keyword = name();
    while (accept(".")) keyword += "." + name();
    const Kind kind = take() == "=" ? Kind::Keyword : Kind::Annotation;
    return {kind, std::move(keyword), {expression()}};
  }

  Expression index() {
    const auto bound = [&] {
      const bool is_absent = peek() == ":" || peek() == "," || peek() == "]";
      return is_absent ? Expression{Kind::Name, "None"} : expression();
    };
    Expression start = bound();
    if (!accept(":")) return start;
    Expression end = bound();
    Expression step = accept(":") ? expression() : number(1);
    return {Kind::Slice, "", {std::move(start), std::move(end), std::move(step)}};
  }

  std::string name() {
    if (peek().empty() || !is_word_letter(peek()[0]) || is_digit(peek()[0])) unexpected();
    return std::string(take());
  }

  Expression atom() {
    if (accept("[")) return {Kind::List, "", sequence("]", &Parser::expression)};
    if (accept("(")) {
      std::vector<Expression> items = sequence(")", &Parser::expression);
      return items.size() == 1 ? std::move(items[0])
                               : Expression{Kind::List, "(", std::move(items)};
    }
    if (accept("...")) return {Kind::Name, "..."};
    if (peek() == "True" || peek() == "False") return number(take() == "True");
    if (accept("inf")) return number(std::numeric_limits<double>::infinity());
    if (accept("nan")) return number(std::numeric_limits<double>::quiet_NaN());
    if (peek().starts_with('"')) {
      const std::string_view quoted = take();
      return {Kind::String, std::string(quoted.substr(1, quoted.size() - 2))};
    }
    if (!peek().empty() && is_digit(peek()[0])) return numeral();
    return {Kind::Name, name()};
  }

  Expression numeral() {
    const std::string_view token = take();
    const auto read = [&]<typename Number>(std::string_view digits, Number value) {
      const auto [stop, error] = std::from_chars(digits.begin(), digits.end(), value);
      if (error != std::errc{} || stop != digits.end()) {
        fail(source_.number, fmt::format("'{}' is not a number in range", token));
      }
      return value;
    };
    if (token.ends_with('j')) {
      return number(std::complex(0.0, read(token.substr(0, token.size() - 1), 0.0)));
    }
    if (std::ranges::all_of(token, is_digit)) return number(read(token, std::int64_t{0}));
    return number(read(token, 0.0));
  }

  const TokenLine& source_;
  std::size_t next_ = 0;
};

}  // namespace

std::vector<Line> parse_lines(std::string_view text) {
  std::vector<Line> lines;
  for (const TokenLine& tokens : tokenize(text)) lines.push_back(Parser(tokens).line());
  return lines;
}

std::string dotted_name(const Expression& expression) {
  if (expression.kind == Kind::Name) return expression.text;
  if (expression.kind != Kind::Attribute) return {};
  const std::string owner = dotted_name(expression.parts[0]);
  return owner.empty() ? owner : owner + "." + expression.text;
}

}  // namespace conformance::notation
