#include "generators/swarm.h"

#include <set>

#include <fmt/format.h>

#include "generators/body/options.h"
#include "generators/demands/chances.h"
#include "program/error.h"

namespace conformance {
namespace {

template <typename Item>
std::set<Item> resolve(const std::vector<std::string>& names,
                       std::vector<Item> (*named)(std::string_view)) {
  std::set<Item> items;
  for (const std::string& name : names) {
    for (const Item& item : named(name)) items.insert(item);
  }
  return items;
}

/// Replaces one table of the profile by `chosen`, if there are any, and drops from it and from the
/// mix's what `keep` refuses. Returns all that is left.
template <typename Item>
std::set<Item> narrow(Profile& profile, Weighted<Item> Profile::* table,
                      const std::set<Item>& chosen, const auto& keep) {
  std::vector<Profile*> layers = {&profile};
  for (Profile::Ingredient& ingredient : profile.mix) layers.push_back(&ingredient.profile);
  std::set<Item> left;
  std::ranges::copy_if(chosen, std::inserter(left, left.end()), keep);
  for (Profile* layer : layers) {
    Weighted<Item>& items = layer->*table;
    items = chosen.empty() ? items.only(keep) : Weighted<Item>{};
    left.insert(items.items().begin(), items.items().end());
  }
  if ((profile.*table).empty()) {
    for (const Item& item : left) (profile.*table).add(item, 1);
  }
  return left;
}

}  // namespace

const Operator& Style::draw_operator() const {
  return *choices_->pick(operators_)->draw(*choices_);
}

const Operator* Style::draw_operator(EnumSet<Group> groups) const {
  const Weighted<const Operator*> members =
      choices_->pick(operators_)->only([&](const Operator* op) {
        return groups.contains(op->group) && op->family != Family::Sampled;
      });
  return members.empty() ? nullptr : members.draw(*choices_);
}

DType Style::draw_dtype(DTypes accepted) const {
  if (const DType first = dtypes_->draw(*choices_); accepted.contains(first)) return first;
  Weighted<DType> fitting = dtypes_->only([&](DType dtype) { return accepted.contains(dtype); });
  if (fitting.empty()) {
    for (const DType dtype : all_dtypes) {
      if ((accepted & limits_->drawable).contains(dtype)) fitting.add(dtype, 1);
    }
  }
  return fitting.empty() ? main_dtype_ : fitting.draw(*choices_);
}

Swarm::Swarm(const GeneratorSettings& settings) : profile_(load_profile(settings.profile)) {
  for (const DType dtype : resolve(settings.excluded_dtypes, dtypes_named)) {
    limits_.forbidden |= dtype;
  }
  const auto excluded = resolve(settings.excluded_operators, operators_named);
  keep_to(resolve(settings.dtypes, dtypes_named), resolve(settings.operators, operators_named),
          excluded);
}

void Swarm::keep_to(const std::set<DType>& dtypes, const std::set<const Operator*>& operators,
                    const std::set<const Operator*>& excluded) {
  const auto permitted = [&](DType dtype) { return !limits_.forbidden.contains(dtype); };
  limits_.drawable = {};
  for (const DType dtype : narrow(profile_, &Profile::dtypes, dtypes, permitted)) {
    limits_.drawable |= dtype;
  }
  if (limits_.drawable.empty()) throw UserError("every dtype is excluded");

  const auto usable = [&](const Operator* op) {
    const auto is_excluded = [&](std::string_view part) {
      return excluded.contains(find_operator(part));
    };
    return !excluded.contains(op) && std::ranges::none_of(split(op->parts, '|'), is_excluded) &&
           !(op->dtypes & limits_.drawable).empty();
  };
  const auto left = narrow(profile_, &Profile::operators, operators, usable);
  limits_.operators.assign(left.begin(), left.end());
  if (left.empty()) {
    throw UserError("no operator is left: each is excluded, or takes none of the chosen dtypes");
  }
}

Swarm Swarm::without(const Demands& avoided) const {
  Swarm narrowed = *this;
  narrowed.limits_.avoided = avoided;
  std::set<const Operator*> excluded;
  for (const std::string& name : avoided) {
    if (const Operator* op = find_operator(name)) excluded.insert(op);
    if (const auto dtype = parse_enum<DType>(name)) narrowed.limits_.forbidden |= *dtype;
    if (const auto facility = parse_enum<Facility>(name)) {
      std::ranges::copy(ways_to(*facility).own, std::back_inserter(narrowed.ruled_out_));
    }
  }
  narrowed.keep_to({}, {}, excluded);
  // A profile gives all its rare operators one share, which would shrink with their number.
  if (2 * narrowed.limits_.operators.size() < limits_.operators.size()) {
    for (const Operator* op : narrowed.limits_.operators) narrowed.few_operators_.add(op, 1);
  }
  return narrowed;
}

Style Swarm::draw(Choices& choices) const {
  Style style;
  style.choices_ = &choices;
  style.limits_ = &limits_;
  const Weighted<int>* statements = nullptr;
  const auto lay_over = [&](const Profile& layer) {
    for (std::size_t index = 0; index < chance_count; ++index) {
      style.chances_[index] = layer.chances[index].value_or(style.chances_[index]);
    }
    if (!layer.statements.empty()) statements = &layer.statements;
    if (layer.switches) style.switches_ = &*layer.switches;
  };
  lay_over(profile_);

  std::vector<const Weighted<DType>*> dtypes;
  for (const auto& [layer, chance] : profile_.mix) {
    if (!choices.chance(chance)) continue;
    lay_over(layer);
    if (!layer.operators.empty()) style.operators_.push_back(&layer.operators);
    if (!layer.dtypes.empty()) dtypes.push_back(&layer.dtypes);
  }
  if (style.operators_.empty()) style.operators_.push_back(&profile_.operators);
  if (!few_operators_.empty()) style.operators_.push_back(&few_operators_);
  for (const Chance chance : ruled_out_) style.chances_[static_cast<std::size_t>(chance)] = 0;
  style.dtypes_ = dtypes.empty() ? &profile_.dtypes : choices.pick(dtypes);
  style.main_dtype_ = style.dtypes_->draw(choices);
  style.statement_count_ = statements->draw(choices);
  return style;
}

std::optional<Style> Swarm::draw_probe(Choices& choices, const std::vector<std::string>& wanted,
                                       Weighted<const Operator*>& operators) const {
  constexpr double likely = 0.7;
  static const std::vector<SwitchRule> no_switches;
  Style style = draw(choices);
  style.chances_ = {};
  style.switches_ = &no_switches;
  style.statement_count_ = 1;
  for (const std::string& name : wanted) {
    if (const auto dtype = parse_enum<DType>(name)) {
      if (limits_.drawable.contains(*dtype)) {
        style.main_dtype_ = *dtype;
      } else if (name == wanted.front()) {
        return std::nullopt;
      }
    } else if (const auto facility = parse_enum<Facility>(name)) {
      const Ways ways = ways_to(*facility);
      for (const std::vector<Chance>& chances : {ways.own, ways.shared}) {
        for (const Chance chance : chances)
          style.chances_[static_cast<std::size_t>(chance)] = likely;
      }
      style.statement_count_ = choices.between(1, 3);
    } else {
      const Operator* op = find_operator(name);
      if (op == nullptr || !limits_.allows(*op)) return std::nullopt;
      operators = {{op, 1}};
      style.operators_ = {&operators};
    }
  }
  return style;
}

}  // namespace conformance
