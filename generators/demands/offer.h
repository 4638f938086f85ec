#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "generators/demands/demands.h"
#include "program/declaration.h"
#include "program/edits.h"

namespace conformance {

/// The demands that a back end's declaration says it meets.
class Offer {
 public:
  explicit Offer(const Declaration& declaration);

  /// All that the generator could demand and the back end does not offer.
  Demands withheld() const;
  /// The declared operators and dtypes that the generator does not have.
  const std::vector<std::string>& unknown_names() const { return unknown_names_; }

  /// Why the program is none for the back end, if it is not.
  std::optional<std::string> objection_to(const Program& program, const Tracer& tracer) const;

 private:
  bool has_operator(std::string_view name) const;

  Demands unpromised_;
  std::optional<Demands> operators_;
  Demands lacked_;
  std::optional<Demands> dtypes_;
  /// For a kind of value such as `(complex)`, the operators that take it. They steer the generator
  /// alone, since only the back end knows what becomes of a composite operator.
  std::map<std::string, Demands> takers_;
  std::vector<std::string> unknown_names_;
};

}  // namespace conformance
