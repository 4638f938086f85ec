#include "generators/body/statements.h"

#include <algorithm>

#include "generators/families/families.h"
#include "generators/samples/sampler.h"

namespace conformance {
namespace {

/// Mostly one that can carry on from the latest result, so that programs hang together.
const Operator& draw_operator(const Body& body, bool from_input) {
  const Style& style = body.style();
  if (style.happens(Chance::SameOperator)) {
    const std::vector<const Statement*> earlier = operators_in(body.statements());
    const Operator* op =
        earlier.empty() ? nullptr : find_operator(style.choices().pick(earlier)->op);
    // It may have come as a part of a composition.
    if (op && style.limits().allows(*op)) return *op;
  }
  const Local* latest = from_input ? nullptr : latest_pending(body);
  const DType dtype = latest ? (*latest)->dtype() : style.main_dtype();
  const auto suits = [&](const Operator& op) {
    return op.dtypes.contains(dtype) ||
           (!latest && is_complex(dtype) && op.has(Trait::MakesComplex));
  };
  const Operator* op = &style.draw_operator();
  for (int redraws = 0; redraws < 3 && !suits(*op) && style.choices().chance(0.85); ++redraws) {
    op = &style.draw_operator();
  }
  return *op;
}

bool can_overwrite(const Body& body, const Argument& target, const EagerValue& result) {
  if (!target.as<Variable>()) return false;
  const Local& local = body.local(target);
  return local->sizes() == result.sizes() && body.is_writable(local) &&
         category_of(result.dtype()) <= category_of(local->dtype()) &&
         !(result.requires_grad && body.views_input(local));
}

bool can_overwrite(const Body& body, const Argument& targets,
                   const std::vector<EagerValue>& results) {
  const auto* list = targets.as<Argument::List>();
  return std::ranges::equal(list ? std::span(*list) : std::span(&targets, 1), results,
                            [&](const Argument& target, const EagerValue& result) {
                              return can_overwrite(body, target, result);
                            });
}

/// A small tensor that `out=` will have to resize.
bool add_misfit(Body& body, DType dtype) {
  return body.style().limits().allows(*find_operator("zeros")) &&
         body.append({.op = "zeros",
                      .arguments = {integer_list({body.style().choices().pick({0, 0, 1, 7})})},
                      .keywords = {{"dtype", {dtype}}}});
}

/// A view of something writable, for the next statement to write through.
const Local* add_view_to_write(Body& body, const Intent& intent) {
  const Operator* op = body.style().draw_operator(Group::View);
  if (!op || !add_statement(body, *op, intent)) return nullptr;
  return body.is_writable(body.locals().back()) ? &body.locals().back() : nullptr;
}

/// Eager's want of a kernel or an overload is no part of an operator's meaning.
bool is_meaningful_error(std::string_view message) {
  constexpr std::array gaps = {"not implemented", "invalid combination", "nsupported",
                               "not support"};
  return std::ranges::none_of(gaps,
                              [&](const char* gap) { return message.find(gap) != message.npos; });
}

}  // namespace

const Local* latest_pending(const Body& body) {
  const auto found =
      std::find_if(body.locals().rbegin(), body.locals().rend(),
                   [](const Local& local) { return local.pending && !local->scalar; });
  return found == body.locals().rend() ? nullptr : &*found;
}

bool choose_form(Body& body, Draft& draft, Statement& statement) {
  const bool in_place = draft.intent().in_place && draft.op().has(Trait::InPlace);
  const bool out = !in_place && !draft.intent().helper && draft.op().has(Trait::Out) &&
                   draft.happens(Chance::Out);
  if (!in_place && !out) return true;
  const Trial plain = body.preview(statement);
  if (!succeeded(plain)) return false;
  if (in_place && can_overwrite(body, statement.arguments.front(), plain->results)) {
    statement.op += '_';
  } else if (out && !plain->results.front().requires_grad) {
    const EagerValue& result = plain->results.front();
    const bool resizes = draft.happens(Chance::ResizedOut) && add_misfit(body, result.dtype());
    statement.keywords.push_back(
        {"out", resizes ? body.locals().back() : draft.destination(result)});
  }
  return true;
}

Spelling draw_spelling(Choices& choices, const Statement& statement) {
  const Operator& op = *find_operator(statement.op);
  if (!op.symbol.empty() && statement.keywords.empty() && choices.chance(0.65)) {
    return Spelling::Operator;
  }
  // These take one number for a list of symbolic sizes, which torch.ops does not.
  const bool abbreviates = op.group == Group::Neural || op.family == Family::Roll;
  if (!abbreviates && choices.chance(0.06)) return Spelling::Aten;
  return op.member && choices.chance(0.5) ? Spelling::Method : Spelling::Function;
}

bool add_statement(Body& body, const Operator& op, const Intent& intent) {
  if (op.family == Family::Sampled) return add_sample(body, op, intent);
  if (!intent.helper && body.style().happens(Chance::Sample) && add_sample(body, op, intent)) {
    return true;
  }
  const Body::Checkpoint checkpoint = body.checkpoint();
  Draft draft(body, op, intent);
  Statement statement = draft.complete(draw_arguments(draft));
  statement.spelling = draw_spelling(draft.choices(), statement);
  if (choose_form(body, draft, statement) && body.append(std::move(statement))) return true;
  body.roll_back(checkpoint);
  return false;
}

void add_random_statement(Body& body) {
  const Style& style = body.style();
  Intent intent{.from_input = style.happens(Chance::FromInput)};
  const Operator& op = draw_operator(body, intent.from_input);
  intent.in_place = (op.name.ends_with('_') && op.family != Family::Sampled) ||
                    (op.has(Trait::InPlace) && style.happens(Chance::InPlace));
  // Writes to inputs are the ones that a compiler cannot simply rewrite away.
  intent.from_input |= intent.in_place && style.choices().chance(0.4);
  if (intent.in_place && style.happens(Chance::WriteToView))
    intent.subject = add_view_to_write(body, intent);
  add_statement(body, op, intent);
}

void add_faulty_statement(Body& body) {
  using enum Fault;
  const Style& style = body.style();
  constexpr int kinds = 4;
  constexpr int attempts_per_kind = 25;
  for (int kind = 0; kind < kinds; ++kind) {
    // Compilers check shapes with eager's own code, so the other mistakes are likelier to be lost.
    const Fault fault = style.choices().pick({UnfitLiteral, UnfitLiteral, UnfitLiteral, ZeroDivisor,
                                              ZeroDivisor, BadIndex, BadIndex, BadAxis, BadSize});
    for (int attempt = 0; attempt < attempts_per_kind; ++attempt) {
      const Operator& op = style.draw_operator();
      // A statement that raises gives no sign of how many results it would have had.
      if (op.has(Trait::SeveralResults) || op.name.ends_with('_') || op.family == Family::Sampled)
        continue;
      const Body::Checkpoint checkpoint = body.checkpoint();
      Draft draft(body, op, {.fault = fault});
      Statement statement = draft.complete(draw_arguments(draft));
      statement.spelling = draw_spelling(style.choices(), statement);
      const Trial trial = draft.has_fault() ? body.preview(statement) : Trial{};
      if (trial && trial->error && is_meaningful_error(*trial->error)) {
        body.append_raising(std::move(statement));
        return;
      }
      body.roll_back(checkpoint);
    }
  }
}

}  // namespace conformance
