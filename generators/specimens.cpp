#include "generators/specimens.h"

#include <algorithm>
#include <compare>
#include <random>

#include <fmt/format.h>

#include "generators/body/statements.h"
#include "generators/steps.h"
#include "program/edits.h"

namespace conformance {
namespace {

constexpr int attempts_per_texture = 12;
constexpr int attempts_at_forms = 32;
constexpr int attempts_at_programs = 8;
constexpr int max_uses = 6;
/// More than any vector holds of float32, so that a loop has a body and a tail.
constexpr std::int64_t enough_elements = 17;

/// What makes one use of an operator a worse specimen than another, the gravest first.
struct Flaws {
  /// A back end may decline it for a dtype that is not its subject.
  bool has_rare_dtype = false;
  double doubt = 0;
  /// A compiler that returned a constant or the operand would pass.
  bool is_dull = true;
  bool is_small = true;

  friend auto operator<=>(const Flaws&, const Flaws&) = default;
};

struct Specimen {
  Program program;
  Demands forms;
  Flaws flaws;
};

bool is_constant(const Elements& data) {
  for (std::int64_t index = 1; index < data.size(); ++index) {
    if (data.get(index) != data.get(0)) return false;
  }
  return true;
}

/// What the statements ask of a compiler, with each word and each number of arguments as a form.
Demands forms_of(const Body& body, std::span<const Statement> statements) {
  const auto tensor_of = [&](const std::string& name) {
    const auto local = std::ranges::find(body.locals(), name, &Local::name);
    return local == body.locals().end() || (*local)->scalar ? nullptr : &(*local)->values;
  };
  Demands forms;
  for (const Statement& statement : statements) {
    forms.merge(demands_of(statement, tensor_of));
    forms.insert(fmt::format("{}/{}", statement.op, statement.arguments.size()));
    for_each_leaf(statement, [&](const Argument& argument) {
      if (const auto* word = argument.as<std::string>()) forms.insert('"' + *word);
    });
  }
  return forms;
}

/// Whether one of `later` reads a result of `earlier`.
bool depends_on(std::span<const Statement> later, std::span<const Statement> earlier) {
  for (const Statement& statement : later) {
    for (const std::string& name : operands(statement)) {
      const auto makes = [&](const Statement& one) {
        return std::ranges::count(one.results, name) > 0;
      };
      if (std::ranges::any_of(earlier, makes)) return true;
    }
  }
  return false;
}

class Collector {
 public:
  Collector(const Operator& op, DType dtype, Evaluator& evaluator, const Doubt& doubt)
      : op_(op), dtype_(dtype), evaluator_(evaluator), doubt_(doubt), choices_(seed()) {}

  std::map<Aspect, Program> collect() {
    std::map<Aspect, Program> programs;
    const std::optional<Specimen> forward = best_use(false);
    if (!forward) return programs;
    programs[Aspect::Forward] = forward->program;
    for (int attempt = 0; attempt < attempts_at_programs; ++attempt) {
      const std::optional<Program> forms = other_forms(forward->forms);
      if (!forms) break;
      programs[Aspect::Forms] = *forms;
      if (doubt_(*forms) <= forward->flaws.doubt) break;
    }
    if (auto backward = is_inexact(dtype_) ? best_use(true) : std::nullopt) {
      programs[Aspect::Backward] = std::move(backward->program);
    }
    return programs;
  }

 private:
  std::uint64_t seed() const {
    const std::string name = fmt::format("{}/{}", op_.name, dtype_);
    std::seed_seq letters(name.begin(), name.end());
    return std::mt19937_64(letters)();
  }

  Style plain_style() {
    static const Swarm swarm({.profile = "base"});
    return swarm.draw_probe(choices_, {std::string(name_of(dtype_))}, no_operators_).value();
  }

  bool is_rare(DType dtype) const {
    return !DTypes{dtype_, real_dtype(dtype_), DType::Bool, DType::Int64, DType::Float32}.contains(
        dtype);
  }

  /// Rougher values come last, for operators such as `eq` and `isnan` that say nothing of others.
  std::optional<Specimen> best_use(bool differentiated) {
    std::optional<Specimen> best;
    for (int attempt = 0; attempt < 3 * attempts_per_texture; ++attempt) {
      Style style = plain_style();
      style.set(Chance::VectorSize, 0.3);
      style.set(Chance::RequiresGrad, 1);
      // No more than two booleans can be distinct, and a short sum is easier to bound.
      const bool wants_small = !best || best->flaws.doubt > 0;
      style.set(Chance::UnitSize, wants_small && attempt >= attempts_per_texture ? 0.7 : 0);
      style.set(Chance::RoundValues, attempt >= attempts_per_texture ? 1 : 0);
      const bool special = !differentiated && attempt >= 2 * attempts_per_texture;
      auto use = draw_use(style, {.differentiable = differentiated, .special = special});
      // Doubt takes longest to measure, and can only make it worse.
      if (!use || (best && use->flaws >= best->flaws)) continue;
      use->flaws.doubt = doubt_(use->program);
      if (!best || use->flaws < best->flaws) best = std::move(use);
      if (best->flaws == Flaws{.is_dull = false, .is_small = false}) break;
    }
    return best;
  }

  std::optional<Specimen> draw_use(const Style& style, Sketch sketch) {
    Body body(sketch, style, evaluator_);
    if (!add_statement(body, op_, {.in_place = op_.name.ends_with('_')})) return std::nullopt;
    const auto has_dtype = [&](const Local& local) { return local->dtype() == dtype_; };
    if (std::ranges::none_of(body.locals(), has_dtype)) return std::nullopt;
    Specimen specimen{.forms = forms_of(body, body.statements()), .flaws = flaws_of(body)};
    if (!finish(body)) return std::nullopt;
    if (sketch.differentiable && !sketch.program.steps.back().as<Backward>()) return std::nullopt;
    specimen.program = std::move(sketch.program);
    return specimen;
  }

  Flaws flaws_of(const Body& body) const {
    Flaws flaws;
    const Local& operand = body.locals().front();
    for (const Local& local : body.locals()) {
      const Elements& data = local->values.data;
      flaws.has_rare_dtype |= is_rare(local->dtype());
      flaws.is_small &= local->count() < enough_elements;
      if (local.input) continue;
      flaws.is_dull &= (data.size() != 1 && is_constant(data)) ||
                       (operand.input && data == operand->values.data);
    }
    return flaws;
  }

  /// Each use reads inputs alone, and has a form that is not `seen` yet.
  std::optional<Program> other_forms(Demands seen) {
    // A write cannot be rolled back.
    if (op_.name.ends_with('_')) return std::nullopt;
    Style style = plain_style();
    for (const Chance chance : {Chance::Literal, Chance::Keyword, Chance::Broadcast}) {
      style.set(chance, 0.5);
    }
    style.set(Chance::ComplexLiteral, is_complex(dtype_) ? 0.7 : 0);
    Sketch sketch;
    Body body(sketch, style, evaluator_);
    for (int attempt = 0, uses = 0; attempt < attempts_at_forms && uses < max_uses; ++attempt) {
      const Body::Checkpoint checkpoint = body.checkpoint();
      if (!add_statement(body, op_, {.from_input = true})) continue;
      const std::span<const Statement> all = body.statements();
      const std::span<const Statement> added = all.subspan(checkpoint.statements);
      Demands forms = forms_of(body, added);
      if (std::ranges::includes(seen, forms) || flaws_of(body).has_rare_dtype ||
          depends_on(added, all.first(checkpoint.statements))) {
        body.roll_back(checkpoint);
      } else {
        seen.merge(forms);
        ++uses;
      }
    }
    if (body.statements().empty() || !finish(body)) return std::nullopt;
    return std::move(sketch.program);
  }

  bool finish(Body& body) {
    body.finish();
    Program& program = body.sketch().program;
    if (!add_steps(body.sketch(), body.style(), evaluator_)) return false;
    remove_unused(program);
    return std::ranges::none_of(program.steps, &Step::raises);
  }

  const Operator& op_;
  const DType dtype_;
  Evaluator& evaluator_;
  const Doubt& doubt_;
  SeededChoices choices_;
  Weighted<const Operator*> no_operators_;
};

}  // namespace

std::map<Aspect, Program> specimens_of(const Operator& op, DType dtype, Evaluator& evaluator,
                                       const Doubt& doubt) {
  return Collector(op, dtype, evaluator, doubt).collect();
}

}  // namespace conformance
