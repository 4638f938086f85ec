#pragma once

#include <array>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "generators/choices.h"
#include "generators/demands/demands.h"
#include "generators/generator.h"
#include "generators/profile.h"

namespace conformance {

/// What every case of a campaign keeps to.
struct GeneratorLimits {
  /// In the catalogue's order.
  std::vector<const Operator*> operators;
  /// The dtypes that data is drawn in, and those that no value may have.
  DTypes drawable;
  DTypes forbidden;
  /// What a back end lacks. Its operators and dtypes are already out of the above.
  Demands avoided;

  bool avoids(Facility facility) const { return avoided.contains(name_of(facility)); }
  bool allows(const Operator& op) const { return std::ranges::binary_search(operators, &op); }
};

/// The settings of one case, together with the source of its decisions.
class Style {
 public:
  Choices& choices() const { return *choices_; }
  const GeneratorLimits& limits() const { return *limits_; }
  const std::vector<SwitchRule>& switches() const { return *switches_; }
  int statement_count() const { return statement_count_; }
  /// The dtype of most of the case's inputs.
  DType main_dtype() const { return main_dtype_; }

  double chance_of(Chance chance) const { return chances_[static_cast<std::size_t>(chance)]; }
  /// Draws whether something happens, at `scale` times its probability.
  bool happens(Chance chance, double scale = 1) const {
    return choices_->chance(scale * chance_of(chance));
  }

  void set(Chance chance, double probability) {
    chances_[static_cast<std::size_t>(chance)] = probability;
  }

  const Operator& draw_operator() const;
  /// Likewise one of `groups` that has a builder, or null if the table drawn from has none.
  const Operator* draw_operator(EnumSet<Group> groups) const;
  /// One of `accepted`, if any of them can be drawn.
  DType draw_dtype(DTypes accepted) const;

 private:
  friend class Swarm;

  Choices* choices_ = nullptr;
  const GeneratorLimits* limits_ = nullptr;
  std::array<double, chance_count> chances_{};
  std::vector<const Weighted<const Operator*>*> operators_;
  const Weighted<DType>* dtypes_ = nullptr;
  const std::vector<SwitchRule>* switches_ = nullptr;
  int statement_count_ = 0;
  DType main_dtype_ = DType::Float32;
};

/// A profile narrowed by the user's flags. Each case takes a random subset of its mix, since cases
/// that dwell on a few features find more than cases with a little of everything.
class Swarm {
 public:
  explicit Swarm(const GeneratorSettings& settings);

  /// This one, narrowed further. Throws UserError if no operator or dtype is left.
  Swarm without(const Demands& avoided) const;

  const GeneratorLimits& limits() const { return limits_; }

  Style draw(Choices& choices) const;
  /// The plainest style that leads to the wanted demands, or nothing if the first is ruled out.
  /// `operators` is room for a table, which must outlive the style.
  std::optional<Style> draw_probe(Choices& choices, const std::vector<std::string>& wanted,
                                  Weighted<const Operator*>& operators) const;

 private:
  void keep_to(const std::set<DType>& dtypes, const std::set<const Operator*>& operators,
               const std::set<const Operator*>& excluded);

  Profile profile_;
  GeneratorLimits limits_;
  /// With equal weights, if most of the profile's are avoided.
  Weighted<const Operator*> few_operators_;
  std::vector<Chance> ruled_out_;
};

}  // namespace conformance
