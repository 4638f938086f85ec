#include "generators/flow/composer.h"

#include <cmath>

#include "generators/body/statements.h"
#include "generators/inputs/numbers.h"

namespace conformance::flow {
namespace {

using enum Calculation;

Scalar value_of(const Local& local) {
  require(local->count() == 1);
  return local->values.data.get(0);
}

}  // namespace

bool has_type_of(const Local& result, const Local& source) {
  return !result->scalar && result->dtype() == source->dtype() &&
         result->sizes() == source->sizes();
}

const Local& Composer::apply(const std::string& op, Argument::List arguments,
                             std::vector<Keyword> keywords) {
  Statement statement{{}, op, std::move(arguments), std::move(keywords)};
  statement.spelling = draw_spelling(choices(), statement);
  require(body_.style().limits().allows(*find_operator(op)) && body_.append(std::move(statement)));
  return body_.locals().back();
}

const Local& Composer::calculate(Calculation calculation, Argument::List operands) {
  Statement statement = make_statement(calculation, std::move(operands));
  statement.results = {body_.new_name("value")};
  require(body_.append_construct(std::move(statement)));
  return body_.locals().back();
}

Argument Composer::define(std::string_view stem, Construct construct, Argument::List arguments,
                          std::vector<Keyword> keywords) {
  const std::string name = body_.new_name(stem);
  Statement statement = make_statement(construct, std::move(arguments));
  statement.results = {name};
  statement.keywords = std::move(keywords);
  if (Construct::IsComplex <= construct && construct <= Construct::Size) {
    statement.spelling = choices().pick({Spelling::Function, Spelling::Method, Spelling::Operator});
  }
  require(body_.append_construct(std::move(statement)));
  return variable(name);
}

const Local& Composer::local(std::string_view stem, Construct construct, Argument::List arguments) {
  return body_.local(define(stem, construct, std::move(arguments)));
}

void Composer::add(Construct construct, Argument::List arguments, std::vector<Block> blocks) {
  Statement statement = make_statement(construct, std::move(arguments), std::move(blocks));
  const std::vector<std::string> read = operands(statement);
  for (const Local& local : body_.locals()) {
    if (std::ranges::count(read, local.name) > 0) body_.set_pending(local, false);
  }
  body_.append_unseen(std::move(statement));
}

void Composer::set(const Local& target, const Argument& value) {
  add(Construct::Set, {target, value});
  body_.set_pending(target, !target.input);
}

const Local& Composer::transform(const Local& source) {
  constexpr int attempts = 12;
  for (int attempt = 0; attempt < attempts; ++attempt) {
    const Operator& op = body_.style().draw_operator();
    if (!op.dtypes.contains(source->dtype()) || op.name.ends_with('_')) continue;
    const Body::Checkpoint checkpoint = body_.checkpoint();
    if (add_statement(body_, op, {.subject = &source, .helper = true}) &&
        body_.statements().back().results.size() == 1 &&
        count_reads({body_.statements().back()}, source.name) > 0 &&
        has_type_of(body_.locals().back(), source)) {
      return body_.locals().back();
    }
    body_.roll_back(checkpoint);
  }
  throw Abandoned();
}

void Composer::combine(const Local& carrier, const Argument& other) {
  const Local& result = apply(choices().pick({"add", "mul"}), {carrier, other});
  require(has_type_of(result, carrier));
  set(carrier, result);
}

const Local& Composer::magnitude(const Local& tensor) {
  return apply(is_inexact(tensor->dtype()) ? "mean" : "sum", {apply("abs", {tensor})});
}

const Local& Composer::size(const Local& tensor) {
  const std::int64_t rank = tensor->rank();
  if (rank == 0 || choices().chance(0.25)) {
    return local("size", choices().chance(0.7) ? Construct::Numel : Construct::Dim, {tensor});
  }
  return local("size", Construct::Size, {tensor, literal(choices().between(-rank, rank - 1))});
}

const Local& Composer::scalar_variable(Category ceiling) {
  std::vector<const Local*> known;
  for (const Local& local : body_.locals()) {
    if (local->scalar && category_of(local->dtype()) <= ceiling) known.push_back(&local);
  }
  if (!known.empty() && choices().chance(0.7)) return *choices().pick(known);
  const Category kind = choices().pick({Category::Integer, Category::Floating, Category::Complex});
  return body_.add_input(draw_literal(body_.style(), std::min(kind, ceiling)));
}

Argument Composer::number(const Local& tensor, Category ceiling, int depth) {
  const Category wider = std::min(Category::Complex, Category(static_cast<int>(ceiling) + 1));
  const auto part = [&](Category kind) { return number(tensor, kind, depth - 1); };
  switch (choices().below(depth > 0 ? 9 : 4)) {
    case 0: return literal(draw_literal(body_.style(), ceiling));
    case 1: return size(tensor);
    case 2:
    case 3: return scalar_variable(ceiling);
    case 4:
      if (ceiling == Category::Complex) {
        return choices().chance(0.5)
                   ? calculate(Complex, {part(Category::Floating), part(Category::Floating)})
                   : calculate(Conjugate, {part(ceiling)});
      }
      return calculate(ceiling == Category::Floating ? choices().pick({Real, Imag, Abs}) : Int,
                       {part(wider)});
    case 5:
      if (ceiling == Category::Complex) return calculate(Neg, {part(ceiling)});
      if (choices().chance(0.25)) return calculate(Pow, {part(ceiling), literal(2)});
      return calculate(choices().pick({FloorDiv, Mod, Min, Max}), {part(ceiling), part(ceiling)});
    case 6:
      if (ceiling < Category::Floating) return calculate(Neg, {part(ceiling)});
      if (choices().chance(0.3)) return apply("item", {magnitude(tensor)});
      if (choices().chance(0.3)) return calculate(Float, {part(Category::Integer)});
      return calculate(TrueDiv, {part(ceiling), part(ceiling)});
    default: return calculate(choices().pick({Add, Sub, Mul}), {part(ceiling), part(ceiling)});
  }
}

const Local& Composer::compare(const Local& value) {
  const Scalar now = value_of(value);
  const bool is_exact = now.category() <= Category::Integer;
  const double near = now.to_double() * choices().pick({0.7, 0.9, 1.1, 1.4});
  require(std::abs(now.to_double()) < 1e6);
  const Scalar threshold = is_exact ? Scalar(now.to_int() + choices().between(-1, 1))
                                    : Scalar((std::round(20 * near) + 0.5) / 20);
  const Calculation relation =
      is_exact ? choices().pick({Lt, Le, Gt, Ge, Eq, Ne}) : choices().pick({Lt, Le, Gt, Ge});
  return value->scalar ? calculate(relation, {value, literal(threshold)})
                       : apply(std::string(name_of(relation)), {value, literal(threshold)});
}

const Local& Composer::query(const Local& tensor) {
  using enum Construct;
  switch (choices().below(4)) {
    case 0: return local("flag", IsComplex, {tensor});
    case 1: return local("flag", IsFloatingPoint, {tensor});
    case 2: return local("flag", IsGradEnabled);
    default: break;
  }
  const Argument own = define("kind", DTypeOf, {tensor});
  const Argument common = define("kind", PromoteTypes, {own, {choices().pick(all_dtypes)}});
  return calculate(choices().pick({Eq, Ne}), {common, own});
}

Argument Composer::condition(const Local& tensor, bool on_data) {
  switch (choices().below(on_data ? 12 : 8)) {
    case 0: return local("flag", Construct::Let, {literal(choices().chance(0.5))});
    case 1: return query(tensor);
    case 2: return choices().chance(0.5) ? query(tensor) : compare(size(tensor));
    case 3: return compare(size(tensor));
    case 4:
    case 5: return compare(scalar_variable(Category::Floating));
    case 6:
      if (choices().chance(0.3)) return calculate(Not, {condition(tensor, on_data)});
      return calculate(choices().pick({And, Or}), {query(tensor), compare(size(tensor))});
    case 7: return calculate(Bool, {number(tensor, Category::Integer)});
    case 8: return compare(apply("item", {magnitude(tensor)}));
    default: body_.sketch().breaks_graph = true; return compare(magnitude(tensor));
  }
}

Argument Composer::fact(const Local& tensor) {
  const Local& flag = body_.local(condition(tensor, /*on_data=*/false));
  return value_of(flag).to_bool() ? flag : calculate(Not, {flag});
}

Argument Composer::count(const Local& tensor) {
  if (choices().chance(0.5)) return literal(choices().between(1, 3));
  if (choices().chance(0.5)) return calculate(Min, {size(tensor), literal(3)});
  return calculate(Mod, {scalar_variable(Category::Integer), literal(4)});
}

}  // namespace conformance::flow
