#include "generators/flow/constructs.h"

#include <algorithm>

#include "generators/body/statements.h"
#include "generators/flow/combiner.h"
#include "generators/flow/composer.h"
#include "generators/inputs/numbers.h"

namespace conformance {
namespace {

using enum Construct;
using flow::Abandoned;

/// Each method changes the carrier in a way of its own.
class Constructs : flow::Composer {
 public:
  using Composer::Composer;

  void add_any() {
    const Local& carrier = take_carrier();
    // Only at the top may statements leave results of any type behind.
    if (choices().chance(body().sketch().is_enclosed() ? 0.6 : 0.15)) return free_mode(carrier);
    structure(carrier);
    body().set_pending(carrier, true);
  }

 private:
  using Kind = void (Constructs::*)(const Local&);

  static constexpr int max_depth = 3;

  const Local& take_carrier() {
    const auto suits = [](const Local& local) { return !local->scalar && !local.reserved; };
    if (std::ranges::none_of(body().locals(), suits)) add_random_statement(body());
    const auto found = std::find_if(body().locals().rbegin(), body().locals().rend(), suits);
    if (found == body().locals().rend() || (*found)->dtype() == DType::Bool) throw Abandoned();
    if (!found->input) return *found;
    body().set_pending(*found, false);
    return local("t", Let, {*found});
  }

  Category kind_for(const Local& carrier) const { return category_of(carrier->dtype()); }

  void structure(const Local& carrier) {
    static const Weighted<Kind> kinds = {
        {&Constructs::branch, 22},        {&Constructs::counted_loop, 9},
        {&Constructs::while_loop, 6},     {&Constructs::shrinking_loop, 2},
        {&Constructs::helper, 12},        {&Constructs::mode, 9},
        {&Constructs::attempt, 7},        {&Constructs::sequence, 6},
        {&Constructs::dictionary, 3},     {&Constructs::scaled, 8},
        {&Constructs::assertion, 4},      {&Constructs::graph_break, 4},
        {&Constructs::data_dependent, 3}, {&Constructs::side_effect, 5}};
    ++depth_;
    (this->*kinds.draw(choices()))(carrier);
    --depth_;
  }

  void update(const Local& carrier) {
    if (depth_ < max_depth && choices().chance(0.5 / depth_)) return structure(carrier);
    if (choices().chance(0.12)) return graph_break(carrier);
    if (body().style().happens(Chance::InPlace, 2) && body().is_writable(carrier)) {
      const auto& op = body().style().draw_operator();
      const Body::Checkpoint checkpoint = body().checkpoint();
      if (op.has(Trait::InPlace) &&
          add_statement(body(), op, {.in_place = true, .subject = &carrier, .helper = true}) &&
          mutates(body().statements().back())) {
        return;
      }
      body().roll_back(checkpoint);
    }
    set(carrier, transform(carrier));
  }

  Block updating(const Local& carrier) {
    return block([&] { update(carrier); });
  }

  /// `if CONDITION: STATEMENT`.
  void now_and_then(const Local& carrier, Statement statement) {
    const Argument flag = condition(carrier);
    add(If, {flag}, {{std::move(statement)}});
  }

  void branch(const Local& carrier) {
    const Argument flag = condition(carrier);
    if (flag.as<Variable>()) body().set_pending(body().local(flag), false);
    std::vector<Block> arms = {updating(carrier)};
    if (choices().chance(0.65)) arms.push_back(updating(carrier));
    add(If, {flag}, std::move(arms));
  }

  void loop_body(const Local& carrier) {
    if (choices().chance(0.25)) now_and_then(carrier, make_statement(Continue));
    update(carrier);
    if (choices().chance(0.3)) now_and_then(carrier, make_statement(Break));
  }

  /// `like` stands for the loop's variable while `fill` writes the body.
  void for_each(const Argument& source, const auto& like,
                const std::function<void(const Local&)>& fill) {
    const std::string name = body().new_name("i");
    Statement loop =
        make_statement(For, {source}, {block([&] { fill(body().assume(name, like)); })});
    loop.results = {name};
    body().append_unseen(std::move(loop));
  }

  void counted_loop(const Local& carrier) {
    const Argument times = count(carrier);
    if (times.as<Variable>()) body().set_pending(body().local(times), false);
    for_each(times, Scalar(1), [&](const Local&) { loop_body(carrier); });
  }

  void while_loop(const Local& carrier) {
    const Local& left = local("left", Let, {count(carrier)});
    add(While, {left}, {block([&] {
          set(left, calculate(Calculation::Sub, {left, literal(1)}));
          loop_body(carrier);
        })});
  }

  /// Data decides how often it runs.
  void shrinking_loop(const Local& carrier) {
    // Halving never ends on an infinity, which one implementation can have where another has NaN.
    if (!is_inexact(carrier->dtype()) || body().sketch().special) throw Abandoned();
    const auto is_large = [&]() -> const Local& {
      return apply("gt", {magnitude(carrier), literal(0.45)});
    };
    body().sketch().breaks_graph = true;
    const Local& flag = is_large();
    add(While, {flag}, {block([&] {
          set(carrier, apply("mul", {carrier, literal(0.5)}));
          set(flag, is_large());
        })});
  }

  void helper(const Local& carrier) {
    // A helper with no tensor parameter changes the carrier through its closure.
    const bool is_closure = choices().chance(0.25);
    Statement definition = make_statement(Def);
    definition.results = {body().new_name("helper")};
    if (!is_closure) definition.results.push_back(body().new_name("t"));
    const std::string factor = body().new_name("option");
    const Scalar usual = draw_literal(body().style(), kind_for(carrier));
    if (choices().chance(0.6)) {
      definition.results.push_back(factor);
      definition.keywords.push_back({factor, literal(usual)});
    }
    definition.blocks = {block([&] {
      const Local& own =
          is_closure ? carrier : body().assume(definition.results[1], *carrier.value);
      if (!definition.keywords.empty()) combine(own, body().assume(factor, usual));
      if (!is_closure && choices().chance(0.25)) now_and_then(own, make_statement(Return, {own}));
      update(own);
      if (!is_closure) add(Return, {own});
    })};
    body().append_unseen(definition);
    for (std::int64_t calls = choices().pick({1, 1, 2}); calls > 0; --calls) {
      call(definition, carrier, is_closure);
    }
  }

  void call(const Statement& definition, const Local& carrier, bool is_closure) {
    Statement statement = make_statement(Construct::Call, {variable(definition.results[0])});
    const auto pass = [&](const std::string& name, const Argument& value) {
      if (statement.keywords.empty() && choices().chance(0.6)) {
        statement.arguments.push_back(value);
      } else {
        statement.keywords.push_back({name, value});
      }
    };
    if (!is_closure) pass(definition.results[1], carrier);
    if (!definition.keywords.empty() && choices().chance(0.6)) {
      pass(definition.results.back(), number(carrier, kind_for(carrier), 0));
    }
    if (!is_closure) statement.results = {body().new_name("t")};
    body().append_unseen(statement);
    if (!is_closure) set(carrier, variable(statement.results[0]));
  }

  /// Writes a `with` block, whose statements are drafted in its mode.
  void with_mode(const Local& carrier, const std::function<void()>& fill) {
    const Modes outer = body().modes();
    Modes inner = outer;
    // Within a mode, a block is mostly there to leave it.
    const bool leaves_autocast = outer.autocast && choices().chance(0.5);
    const Construct construct = leaves_autocast
                                    ? Autocast
                                    : choices().pick({NoGrad, NoGrad, EnableGrad, SetGradEnabled,
                                                      InferenceMode, Autocast, Autocast});
    Argument::List arguments;
    if (leaves_autocast) {
      inner.autocast.reset();
      arguments = {Argument{}};
    } else if (construct == Autocast) {
      inner.autocast = choices().pick<std::optional<DType>>(
          {DType::BFloat16, DType::BFloat16, DType::Float16, std::nullopt});
      arguments = {inner.autocast ? Argument{*inner.autocast} : Argument{}};
    } else if (construct == SetGradEnabled) {
      const Local& flag = body().local(condition(carrier, /*on_data=*/false));
      body().set_pending(flag, false);
      arguments = {flag};
      inner.grad = flag->values.data.get(0).to_bool();
    } else {
      inner.grad = construct == EnableGrad;
      inner.inference |= construct == InferenceMode;
    }
    body().modes() = inner;
    Block statements = body().enclose(fill, /*exports=*/true);
    body().modes() = outer;
    add(construct, std::move(arguments), {std::move(statements)});
  }

  /// The carrier keeps its gradient, beside a value that may have none.
  void mode(const Local& carrier) {
    const Local& copy = local("t", Let, {carrier});
    with_mode(carrier, [&] { update(copy); });
    combine(carrier, copy);
  }

  void free_mode(const Local& carrier) {
    const std::optional<DType> outer = body().modes().autocast;
    with_mode(carrier, [&] {
      if (body().modes().autocast != outer && choices().chance(0.7)) {
        const auto* product = body().style().draw_operator(Group::Product);
        if (product) add_statement(body(), *product, {});
      }
      for (std::int64_t count = choices().between(1, 3); count > 0; --count) {
        if (choices().chance(0.15)) break_here();
        add_random_statement(body());
      }
    });
  }

  void attempt(const Local& carrier) {
    std::string raised = choices().pick({"ValueError", "RuntimeError", "KeyError"});
    Block tried = block([&] {
      if (choices().chance(0.5)) update(carrier);
      switch (choices().below(5)) {
        case 0:
          raised = "AssertionError";
          add(Assert, {condition(carrier, /*on_data=*/false)});
          break;
        case 1: {
          raised = "ZeroDivisionError";
          Statement quotient = make_statement(Calculation::FloorDiv, {literal(6), count(carrier)});
          quotient.results = {body().new_name("value")};
          body().append_unseen(quotient);
          return combine(carrier, body().assume(quotient.results[0], Scalar(2)));
        }
        default: now_and_then(carrier, make_statement(Raise, {{raised}}));
      }
      update(carrier);
    });
    // Without a handler that fits, the first call must not raise, but a later one may.
    Argument caught = {choices().pick<std::string>({raised, raised, "Exception", "TypeError"})};
    const bool has_finally = choices().chance(0.4);
    if (has_finally && choices().chance(0.25)) caught = {};
    Block handler = caught.as<None>() || choices().chance(0.2) ? Block() : updating(carrier);
    add(Try, {caught},
        {std::move(tried), std::move(handler), has_finally ? updating(carrier) : Block()});
  }

  void sequence(const Local& carrier) {
    const Construct kind = choices().pick({Tuple, List, List});
    const Local& second = transform(carrier);
    body().set_pending(second, false);
    const Argument items = define("items", kind, {carrier, second});
    if (kind == List && choices().chance(0.6)) {
      for_each(count(carrier), Scalar(1),
               [&](const Local&) { add(Append, {items, transform(carrier)}); });
    } else if (choices().chance(0.5)) {
      Statement unpack = make_statement(Unpack, {items});
      unpack.results = {body().new_name("t"), body().new_name("t")};
      body().append_construct(unpack);
      set(carrier, variable(unpack.results[1]));
      return combine(carrier, variable(unpack.results[0]));
    }
    if (choices().chance(0.4)) {
      return for_each(items, *carrier.value, [&](const Local& item) { combine(carrier, item); });
    }
    if (choices().chance(0.5)) {
      return combine(carrier, apply("sum", {apply("stack", {items}), integer_list({0})}));
    }
    const Argument last =
        choices().chance(0.5)
            ? literal(-1)
            : calculate(Calculation::Sub, {local("size", Len, {items}), literal(1)});
    combine(carrier, local("t", GetItem, {items, last}));
  }

  void dictionary(const Local& carrier) {
    const Argument entries =
        define("entries", Dict, {}, {{"first", carrier}, {"second", transform(carrier)}});
    const auto key = [&] { return Argument{choices().pick<std::string>({"first", "second"})}; };
    const Argument flag = condition(carrier);
    add(If, {flag}, {block([&] { add(SetItem, {entries, key(), transform(carrier)}); })});
    if (choices().chance(0.5)) return combine(carrier, local("t", GetItem, {entries, key()}));
    Statement loop = make_statement(For, {entries});
    loop.results = {body().new_name("key")};
    loop.blocks = {block([&] {
      Statement look_up = make_statement(GetItem, {entries, variable(loop.results[0])});
      look_up.results = {body().new_name("t")};
      body().append_unseen(look_up);
      combine(carrier, body().assume(look_up.results[0], *carrier.value));
    })};
    body().append_unseen(std::move(loop));
  }

  void scaled(const Local& carrier) { combine(carrier, number(carrier, kind_for(carrier))); }

  void assertion(const Local& carrier) {
    if (choices().chance(0.2)) {
      body().sketch().breaks_graph = true;
      add(Assert, {apply("lt", {magnitude(carrier), literal(choices().pick({2, 5, 100}))})});
    } else {
      add(choices().pick({Assert, Check}), {fact(carrier)});
    }
    set(carrier, transform(carrier));
  }

  void break_here() {
    body().sketch().breaks_graph = true;
    add(GraphBreak);
  }

  void graph_break(const Local& carrier) {
    if (choices().chance(0.5)) set(carrier, transform(carrier));
    break_here();
    set(carrier, transform(carrier));
  }

  void data_dependent(const Local& carrier) {
    const Local& mask = apply("gt", {apply("abs", {carrier}), literal(0.75)});
    if (choices().chance(0.5)) {
      return combine(carrier, apply("sum", {apply("masked_select", {carrier, mask})}));
    }
    const Local& positions = apply("nonzero", {mask});
    body().set_pending(positions, false);
    combine(carrier, local("size", Size, {positions, literal(0)}));
  }

  void side_effect(const Local& carrier) {
    if (choices().chance(0.25)) {
      // It outlasts the call, unless a block or a later statement undoes it.
      const bool before = body().modes().grad;
      add(SetGradEnabled, {literal(body().modes().grad = !before)});
      if (choices().chance(0.4)) return set(carrier, transform(carrier));
      const Local& other = transform(carrier);
      add(SetGradEnabled, {literal(body().modes().grad = before)});
      return combine(carrier, other);
    }
    const Local& state = body().add_input(Scalar(choices().between(0, 3)), /*as_state=*/true);
    set(state, calculate(Calculation::Add, {state, literal(1)}));
    combine(carrier, state);
  }

  int depth_ = 0;
};

/// Takes back all that `add` has appended, unless that works.
bool attempt(Body& body, const std::function<void()>& add) {
  const Body::Checkpoint checkpoint = body.checkpoint();
  Sketch& sketch = body.sketch();
  const std::pair before(sketch.breaks_graph, sketch.differentiable);
  try {
    add();
    if (body.replay()) return true;
  } catch (const Abandoned&) {  // NOLINT(bugprone-empty-catch): it is taken back below.
  }
  std::tie(sketch.breaks_graph, sketch.differentiable) = before;
  body.roll_back(checkpoint);
  return body.replay();
}

}  // namespace

bool add_construct(Body& body) {
  return attempt(body, [&] { Constructs(body).add_any(); });
}

std::optional<bool> add_combinator(Body& body) {
  flow::Combiner combiner(body);
  const auto kind = combiner.draw_kind();
  if (!kind) return std::nullopt;
  return attempt(body, [&] { combiner.add_kind(*kind); });
}

}  // namespace conformance
