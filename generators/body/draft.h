#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "generators/body/body.h"

namespace conformance {

/// A mistake that makes eager raise.
enum class Fault { None, UnfitLiteral, ZeroDivisor, BadIndex, BadAxis, BadSize };

struct Intent {
  /// The statement should be fit to write its result over its first operand.
  bool in_place = false;
  /// Its first operand should be an input or a view of one.
  bool from_input = false;
  Fault fault = Fault::None;
  /// The statement should read this, or, if it reads nothing, make something to combine with it.
  const Local* subject = nullptr;
  /// It serves another statement, so it writes nothing and needs no helpers of its own.
  bool helper = false;
};

/// Draws the texture and the layout of a new input, and whether it requires a gradient.
void draw_details(Recipe& recipe, const Body& body, bool written, bool takes_gradient);

/// One statement's arguments as they are chosen. A family asks it for operands and numbers, and it
/// decides between values that exist, constants and new inputs. It promises nothing: eager decides.
class Draft {
 public:
  enum class Fit { Exact, Broadcast };

  Draft(Body& body, const Operator& op, const Intent& intent)
      : body_(body), op_(op), intent_(intent), lead_(intent.subject) {}

  const Operator& op() const { return op_; }
  const Intent& intent() const { return intent_; }
  const Style& style() const { return body_.style(); }
  Choices& choices() const { return style().choices(); }
  bool happens(Chance chance) const { return style().happens(chance); }
  bool has_fault() const { return has_fault_; }

  /// The leading operand, to which the other arguments are fitted; mostly the latest result.
  const Local& operand(std::int64_t min_rank = 0);
  /// Likewise, one whose sizes `fit`, or else a new input of `sizes`.
  const Local& operand(const std::function<bool(const Shape&)>& fits, const Shape& sizes);
  /// Another leading operand, for operators that take lists of unrelated tensors.
  const Local& next_operand();

  /// The leading operand's dtype and sizes. With no operand, those for a new tensor.
  DType dtype();
  Shape sizes();

  /// A further operand, of the leading one's dtype unless the operator promotes.
  const Local& tensor(const Shape& sizes, Fit fit = Fit::Exact);
  /// A further operand that broadcasts with the leading one, or a number if the operator takes one.
  Argument partner();
  const Local& mask(const Shape& sizes, Fit fit);
  const Local& indices(const Shape& sizes, Indices indices, DType dtype = DType::Int64);
  /// Somewhere to write `result`.
  const Local& destination(const EagerValue& result);

  /// A literal or a scalar variable: one that can stand for an operand, and one of at most a kind.
  Argument number();
  Argument number(Category ceiling);
  /// Likewise for a parameter that is declared a number, where Python also takes a 0-dim tensor.
  Argument factor();

  bool is_number(const Argument& argument) const {
    return argument.as<Scalar>() || body_.local(argument)->scalar;
  }

  /// An axis below `rank`, where a 0-dim tensor has one; and one of the two ways to write it.
  std::int64_t axis(std::int64_t rank);
  Argument written_axis(std::int64_t axis, std::int64_t rank);

  void keyword(std::string name, Argument value);
  /// The statement, with the catalogue's options after `arguments`.
  Statement complete(Argument::List arguments);

 private:
  using Filter = std::function<bool(const Local&)>;

  bool takes_gradient(DType dtype) const;
  bool accepts(const Local& local) const;
  const Local* find(const Filter& filter, double prefer_latest, double prefer_any);
  const Local* add_helper(EnumSet<Group> groups, const Filter& filter);
  DType nearest_dtype(DType wanted) const;
  const Local& add_input(DType dtype, const Shape& sizes, Domain domain, bool written);
  Shape broadcast_sizes(Shape sizes);
  /// Whether to make the intended mistake now. It is made once.
  bool commits(Fault fault);

  Body& body_;
  const Operator& op_;
  Intent intent_;
  const Local* lead_;
  std::optional<DType> dtype_;
  std::vector<const Local*> chosen_;
  std::vector<Keyword> keywords_;
  bool has_fault_ = false;
};

}  // namespace conformance
