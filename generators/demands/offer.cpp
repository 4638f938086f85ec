#include "generators/demands/offer.h"

#include "generators/profile.h"
#include "program/error.h"

namespace conformance {
namespace {

bool is_construct(Facility facility) {
  return facility >= Facility::ControlFlow && facility <= Facility::InnerBackward;
}

void add_operator(const std::string& name, Demands& demands) {
  // A case that was not generated can have an operator that the catalogue lacks.
  const std::string& plain = *demands.insert(plain_operator(name)).first;
  for (const Operator* row : operators_named(plain)) demands.emplace(row->name);
}

}  // namespace

Offer::Offer(const Declaration& declaration) {
  for (const Promise promise : enumerators<Promise>()) {
    if (declaration.unpromised.contains(promise)) unpromised_.emplace(name_of(promise));
  }
  const auto resolve = [&](const std::vector<std::string>& names, const auto& add) {
    Demands demands;
    for (const std::string& name : names) {
      try {
        add(name, demands);
      } catch (const UserError&) {
        unknown_names_.push_back(name);
      }
    }
    return demands;
  };
  std::vector<std::string> operators;
  for (const std::string& name : declaration.operators.value_or(std::vector<std::string>{})) {
    if (name == "!py.*") {
      for (const Facility facility : enumerators<Facility>()) {
        if (is_construct(facility)) unpromised_.emplace(name_of(facility));
      }
      continue;
    }
    if (name.starts_with('!')) {
      lacked_.insert(plain_operator(name.substr(1)));
      continue;
    }
    const std::size_t kind = name.find('(');
    if (kind == name.npos) {
      operators.push_back(name);
      continue;
    }
    // What a compiler lists for itself may well be no operator of the generator's.
    try {
      add_operator(name.substr(0, kind), takers_[name.substr(kind)]);
    } catch (const UserError&) {
      continue;
    }
  }
  if (declaration.operators && (!operators.empty() || declaration.operators->empty())) {
    operators_ = resolve(operators, add_operator);
  }
  if (declaration.dtypes) {
    dtypes_ = resolve(*declaration.dtypes, [](const std::string& name, Demands& demands) {
      for (const DType dtype : dtypes_named(name)) demands.emplace(name_of(dtype));
    });
  }
}

bool Offer::has_operator(std::string_view name) const {
  return !lacked_.contains(name) && (!operators_ || operators_->contains(name));
}

Demands Offer::withheld() const {
  Demands demands = unpromised_;
  for (const Operator& row : catalogue()) {
    if (!has_operator(row.name)) demands.emplace(row.name);
    for (const auto& [kind, takers] : takers_) {
      if (!takers.contains(row.name)) demands.insert(std::string(row.name) + kind);
    }
  }
  for (const char* dtype : enum_names(DType{})) {
    if (dtypes_ && !dtypes_->contains(dtype)) demands.emplace(dtype);
  }
  return demands;
}

std::optional<std::string> Offer::objection_to(const Program& program, const Tracer& tracer) const {
  if (!unpromised_.empty()) {
    if (const auto promise = first_common(unpromised_, demands_of(program))) {
      return "the back end does not promise " + *promise;
    }
  }
  for (const Function& function : program.functions) {
    for (const Statement* statement : operators_in(function.body)) {
      if (!operators_ && lacked_.empty()) break;
      const std::string op = plain_operator(statement->op);
      if (!has_operator(op)) return "the back end does not declare the operator " + op;
    }
  }
  const std::optional<Trace> trace = dtypes_ ? tracer(program) : std::nullopt;
  if (!trace) return std::nullopt;
  for (const std::string& demand : demands_of(program, *trace)) {
    if (parse_enum<DType>(demand) && !dtypes_->contains(demand)) {
      return "the back end does not declare the dtype " + demand;
    }
  }
  return std::nullopt;
}

}  // namespace conformance
