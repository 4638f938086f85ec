#include "generators/body/draft.h"

#include <algorithm>

#include "generators/body/options.h"
#include "generators/body/statements.h"
#include "generators/evaluation/hazards.h"
#include "generators/inputs/geometry.h"

namespace conformance {
namespace {

Texture draw_texture(const Body& body, Domain domain) {
  using enum Texture;
  Choices& choices = body.style().choices();
  if (is_required(domain)) return Smooth;
  if (body.sketch().special && choices.chance(0.8)) {
    return choices.pick({Zeros, Zeros, NonFinite, Extreme});
  }
  if (body.style().happens(Chance::RoundValues)) return Round;
  return body.style().happens(Chance::SmallValues) ? Small : Smooth;
}

Category draw_category(const Style& style, Category operand, Category ceiling) {
  using enum Category;
  if (ceiling == Complex && style.happens(Chance::ComplexLiteral, operand == Complex ? 1 : 0.3)) {
    return Complex;
  }
  static const Weighted<Category> beside_exact = {{Bool, 1}, {Integer, 14}, {Floating, 5}};
  static const Weighted<Category> beside_inexact = {{Bool, 1}, {Integer, 10}, {Floating, 19}};
  if (operand == Bool && style.choices().chance(0.4)) return Bool;
  return std::min(ceiling,
                  (operand < Floating ? beside_exact : beside_inexact).draw(style.choices()));
}

}  // namespace

void draw_details(Recipe& recipe, const Body& body, bool written, bool takes_gradient) {
  const Style& style = body.style();
  const Sketch& sketch = body.sketch();
  recipe.texture = draw_texture(body, recipe.domain);
  recipe.layout = draw_layout(style, recipe.dtype, recipe.sizes);
  if (recipe.layout.kind == Layout::Kind::Expanded && (written || is_required(recipe.domain))) {
    recipe.layout.kind = Layout::Kind::Stepped;
  }
  // Outside its domain an operator mostly gives special values, which some programs want.
  if (sketch.special && recipe.domain < Domain::Bits && style.choices().chance(0.5)) {
    recipe.domain = Domain::Any;
  }
  const bool first =
      std::ranges::none_of(body.locals(), [](const Local& local) { return local->requires_grad; });
  recipe.requires_grad =
      sketch.differentiable && takes_gradient && (first || style.happens(Chance::RequiresGrad));
}

bool Draft::commits(Fault fault) {
  if (intent_.fault != fault || has_fault_) return false;
  return has_fault_ = true;
}

bool Draft::takes_gradient(DType dtype) const {
  return is_inexact(dtype) && !op_.has(Trait::NoBackward) &&
         !(is_complex(dtype) && op_.has(Trait::NoComplexBackward));
}

bool Draft::accepts(const Local& local) const {
  if (local->scalar || local.reserved || !op_.dtypes.contains(local->dtype())) return false;
  return !local->requires_grad || takes_gradient(local->dtype());
}

const Local* Draft::find(const Filter& filter, double prefer_latest, double prefer_any) {
  std::vector<const Local*> candidates;
  const Local* latest = nullptr;
  for (const Local& local : body_.locals()) {
    if (std::ranges::count(chosen_, &local) > 0 || !filter(local)) continue;
    candidates.push_back(&local);
    if (local.pending) latest = &local;
  }
  if (latest && choices().chance(prefer_latest)) return chosen_.emplace_back(latest);
  if (candidates.empty() || !choices().chance(prefer_any)) return nullptr;
  return chosen_.emplace_back(choices().pick(candidates));
}

DType Draft::nearest_dtype(DType wanted) const {
  const DTypes usable = op_.dtypes & style().limits().drawable;
  if (usable.contains(wanted)) return wanted;
  if (usable.contains(real_dtype(wanted))) return real_dtype(wanted);
  return style().draw_dtype(usable);
}

const Local& Draft::add_input(DType dtype, const Shape& sizes, Domain domain, bool written) {
  Recipe recipe{.dtype = dtype, .sizes = sizes, .domain = domain};
  const bool feeds_input = intent_.in_place && lead_ && body_.views_input(*lead_);
  draw_details(recipe, body_, written, !written && !feeds_input && takes_gradient(dtype));
  if (lead_ && op_.has(Trait::Divides) && is_integer(dtype) && commits(Fault::ZeroDivisor)) {
    recipe.planted = 0;
  }
  return *chosen_.emplace_back(&body_.add_input(recipe));
}

const Local& Draft::operand(std::int64_t min_rank) {
  return operand([&](const Shape& sizes) { return std::ssize(sizes) >= min_rank; },
                 draw_sizes(style(), min_rank));
}

const Local& Draft::operand(const std::function<bool(const Shape&)>& fits, const Shape& sizes) {
  if (lead_ && fits((*lead_)->sizes())) return *chosen_.emplace_back(lead_);
  const auto suits = [&](const Local& local) {
    return accepts(local) && fits(local->sizes()) &&
           (!intent_.from_input || body_.views_input(local)) &&
           (!intent_.in_place || body_.is_writable(local)) && meets(*local.value, op_.domain);
  };
  // To overwrite a result that nothing has read would waste it.
  const double prefer_latest = op_.name.ends_with('_') ? 0 : intent_.from_input ? 0.3 : 0.8;
  lead_ = find(suits, prefer_latest, 0.85);
  if (lead_) return *lead_;
  const DType dtype = happens(Chance::MixedDType) ? style().draw_dtype(op_.dtypes)
                                                  : nearest_dtype(style().main_dtype());
  const Domain domain =
      op_.domain == Domain::NonZero && op_.family != Family::Unary ? Domain::Any : op_.domain;
  return *(lead_ = &add_input(dtype, sizes, domain, intent_.in_place));
}

const Local& Draft::next_operand() {
  lead_ = nullptr;
  return operand();
}

DType Draft::dtype() {
  if (lead_) return (*lead_)->dtype();
  if (!dtype_) dtype_ = nearest_dtype(style().main_dtype());
  return *dtype_;
}

Shape Draft::sizes() { return lead_ ? broadcast_sizes((*lead_)->sizes()) : draw_sizes(style(), 0); }

Shape Draft::broadcast_sizes(Shape sizes) {
  if (happens(Chance::ZeroDim)) return {};
  if (sizes.empty() || !happens(Chance::Broadcast)) return sizes;
  sizes.erase(sizes.begin(), sizes.begin() + choices().below(sizes.size()));
  if (choices().chance(0.5)) sizes[choices().below(sizes.size())] = 1;
  return sizes;
}

const Local* Draft::add_helper(EnumSet<Group> groups, const Filter& filter) {
  const Body::Checkpoint checkpoint = body_.checkpoint();
  for (int attempt = 0; attempt < 3; ++attempt) {
    const Operator* maker = style().draw_operator(groups);
    if (!maker || !maker->dtypes.contains(dtype())) continue;
    if (add_statement(body_, *maker, {.subject = lead_, .helper = true}) &&
        filter(body_.locals().back())) {
      return chosen_.emplace_back(&body_.locals().back());
    }
    body_.roll_back(checkpoint);
  }
  return nullptr;
}

const Local& Draft::tensor(const Shape& sizes, Fit fit) {
  const bool promotes = op_.has(Trait::Promotes) || op_.has(Trait::Converts);
  const bool may_grow = fit == Fit::Broadcast && !intent_.in_place;
  const bool feeds_input = intent_.in_place && body_.views_input(*lead_);
  const auto suits = [&](const Local& local) {
    if (!accepts(local) || (!promotes && local->dtype() != dtype())) return false;
    if (feeds_input && local->requires_grad) return false;
    if (fit == Fit::Exact) return local->sizes() == sizes;
    return broadcasts_to(local->sizes(), sizes) ||
           (may_grow && broadcasts_to(sizes, local->sizes()));
  };
  if (intent_.fault == Fault::None) {
    if (happens(Chance::SameOperand) && suits(*lead_)) return *lead_;
    if (!intent_.helper && fit == Fit::Broadcast && happens(Chance::Constant)) {
      if (const Local* made = add_helper(Group::Creation, suits)) return *made;
    }
    if (!intent_.helper && happens(Chance::DerivedOperand)) {
      // A view would overlap what is written.
      EnumSet<Group> groups = {Group::Shape, Group::Reduction};
      if (!intent_.in_place) groups |= Group::View;
      if (const Local* made = add_helper(groups, suits)) return *made;
    }
    if (const Local* found = find(suits, 0.8, 0.45)) return *found;
  }
  Shape drawn = fit == Fit::Broadcast ? broadcast_sizes(sizes) : sizes;
  if (may_grow && drawn.size() < 3 && style().happens(Chance::Broadcast, 0.3)) {
    drawn.insert(drawn.begin(), draw_size(style()));
  }
  if (!drawn.empty() && commits(Fault::BadSize)) drawn[choices().below(drawn.size())] += 2;
  const bool mixes = promotes && happens(Chance::MixedDType);
  const DType wanted = mixes      ? style().draw_dtype(op_.dtypes)
                       : promotes ? nearest_dtype(dtype())
                                  : dtype();
  return add_input(wanted, drawn, is_required(op_.domain) ? Domain::Any : op_.domain, false);
}

Argument Draft::partner() {
  const bool wants_number = intent_.fault == Fault::UnfitLiteral || happens(Chance::Literal);
  if (op_.has(Trait::LiteralRight) && wants_number) return number();
  return tensor((*lead_)->sizes(), Fit::Broadcast);
}

const Local& Draft::mask(const Shape& sizes, Fit fit) {
  const auto suits = [&](const Local& local) {
    return !local->scalar && local->dtype() == DType::Bool &&
           (fit == Fit::Exact ? local->sizes() == sizes : broadcasts_to(local->sizes(), sizes));
  };
  if (const Local* found = find(suits, 0.95, 0.8)) return *found;
  return add_input(DType::Bool, fit == Fit::Exact ? sizes : broadcast_sizes(sizes), Domain::Any,
                   false);
}

const Local& Draft::indices(const Shape& sizes, Indices indices, DType dtype) {
  Recipe recipe{.dtype = dtype, .sizes = sizes, .indices = indices};
  if (commits(Fault::BadIndex)) {
    recipe.planted = choices().pick({indices.bound, indices.bound + 2, -indices.bound - 1});
  }
  return body_.add_input(recipe);
}

const Local& Draft::destination(const EagerValue& result) {
  // The operands are fair places too.
  chosen_.clear();
  const auto suits = [&](const Local& local) {
    return local->dtype() == result.dtype() && local->sizes() == result.sizes() &&
           !local->requires_grad && body_.is_writable(local);
  };
  const Local* found = find(suits, 0, 0.5);
  return found ? *found : add_input(result.dtype(), result.sizes(), Domain::Any, true);
}

Argument Draft::number() {
  if (intent_.in_place || !op_.has(Trait::Promotes)) return number(category_of(dtype()));
  Category ceiling = category_of(dtype());
  for (const DType other : all_dtypes) {
    const bool usable = (op_.dtypes & style().limits().drawable).contains(other);
    if (usable) ceiling = std::max(ceiling, category_of(other));
  }
  return number(ceiling);
}

Argument Draft::number(Category ceiling) {
  if (commits(Fault::UnfitLiteral)) return literal(draw_unfit_literal(choices(), dtype()));
  if (op_.has(Trait::Divides) && is_integer(dtype()) && commits(Fault::ZeroDivisor))
    return literal(0);
  if (op_.domain == Domain::Bits) return literal(choices().between(0, 7));

  // A scalar may stand twice in one statement.
  const std::size_t operands = chosen_.size();
  const auto suits = [&](const Local& local) {
    return local->scalar && category_of(local->dtype()) <= ceiling;
  };
  const bool as_variable = happens(Chance::ScalarArgument);
  const Local* found = find(suits, 0.9, as_variable ? 0.7 : 0);
  chosen_.resize(operands);
  if (found) return *found;
  const Scalar value = draw_literal(style(), draw_category(style(), category_of(dtype()), ceiling));
  return as_variable ? Argument(body_.add_input(value)) : literal(value);
}

Argument Draft::factor() {
  if (intent_.fault != Fault::None || !happens(Chance::TensorNumber)) {
    return number(category_of(dtype()));
  }
  return body_.add_input(Recipe{.dtype = dtype()});
}

std::int64_t Draft::axis(std::int64_t rank) {
  return choices().below(std::max<std::int64_t>(rank, 1));
}

Argument Draft::written_axis(std::int64_t axis, std::int64_t rank) {
  rank = std::max<std::int64_t>(rank, 1);
  if (commits(Fault::BadAxis)) return literal(choices().pick({rank, -rank - 1}));
  return literal(choices().chance(axis == rank - 1 ? 0.6 : 0.2) ? axis - rank : axis);
}

void Draft::keyword(std::string name, Argument value) {
  keywords_.push_back({std::move(name), std::move(value)});
}

Statement Draft::complete(Argument::List arguments) {
  for (const Option& option : op_.options()) {
    const bool has_dim = std::ranges::count(keywords_, "dim", &Keyword::name) > 0;
    if (option.kind == Option::Kind::KeepDim && !has_dim) continue;
    if (!option.dtypes.contains(dtype())) continue;
    const bool present =
        option.presence == Option::Presence::Positional ||
        (option.presence == Option::Presence::UsualKeyword ? choices().chance(0.75)
                                                           : happens(Chance::Keyword));
    if (!present) continue;
    Argument value = draw_option(*this, option, lead_ ? (*lead_)->rank() : 0);
    if (option.presence == Option::Presence::Positional) {
      arguments.push_back(std::move(value));
    } else {
      keyword(std::string(option.name), std::move(value));
    }
  }
  return {.op = std::string(op_.name),
          .arguments = std::move(arguments),
          .keywords = std::move(keywords_)};
}

}  // namespace conformance
