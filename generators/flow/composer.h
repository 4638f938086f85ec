#pragma once

#include <functional>
#include <string>
#include <vector>

#include "generators/body/body.h"
#include "program/flow/calculation.h"
#include "program/flow/construct.h"

namespace conformance::flow {

/// Thrown when a construct cannot be finished. All of it is then taken back.
struct Abandoned {};

inline void require(bool holds) {
  if (!holds) throw Abandoned();
}

/// Whether both are tensors of one dtype and sizes.
bool has_type_of(const Local& result, const Local& source);

/// Writes the parts that constructs are made of.
///
/// A construct works on one tensor variable, its carrier. Every path through it leaves the carrier
/// with the dtype and sizes that it had, so a branch that is not taken is as valid as one that is.
class Composer {
 public:
  explicit Composer(Body& body) : body_(body) {}

  Body& body() const { return body_; }
  Choices& choices() const { return body_.style().choices(); }

  /// These append one statement, and return its result.
  const Local& apply(const std::string& op, Argument::List arguments,
                     std::vector<Keyword> keywords = {});
  const Local& calculate(Calculation calculation, Argument::List operands);
  Argument define(std::string_view stem, Construct construct, Argument::List arguments = {},
                  std::vector<Keyword> keywords = {});
  const Local& local(std::string_view stem, Construct construct, Argument::List arguments = {});

  /// Appends a statement that has no result, without running it.
  void add(Construct construct, Argument::List arguments = {}, std::vector<Block> blocks = {});
  void set(const Local& target, const Argument& value);
  Block block(const std::function<void()>& fill) { return body_.enclose(fill); }

  /// A random operator's result from `source`, with its dtype and sizes.
  const Local& transform(const Local& source);
  /// Sets the carrier to its sum or product with `other`.
  void combine(const Local& carrier, const Argument& other);

  /// The mean modulus of a tensor's elements.
  const Local& magnitude(const Local& tensor);
  /// Its rank, its count or the size of an axis.
  const Local& size(const Local& tensor);
  /// Whether one value lies beyond a threshold near it, so that other calls fall on either side.
  const Local& compare(const Local& value);
  /// A number of at most a kind, from literals, arguments, sizes and data.
  Argument number(const Local& tensor, Category ceiling, int depth = 2);
  /// A number, or with `on_data` perhaps a tensor, that may be true or false.
  Argument condition(const Local& tensor, bool on_data = true);
  /// A bool that is true in the first call, and may not be in later ones.
  Argument fact(const Local& tensor);
  /// An integer from 0 to 3.
  Argument count(const Local& tensor);

 private:
  const Local& scalar_variable(Category ceiling);
  const Local& query(const Local& tensor);

  Body& body_;
};

}  // namespace conformance::flow
