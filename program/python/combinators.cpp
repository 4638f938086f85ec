#include "program/python/combinators.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "program/error.h"
#include "program/flow/combinator.h"
#include "program/python/literals.h"

namespace conformance {
namespace {

using Words = std::span<const std::string>;

std::string tuple_of(Words words) { return python_tuple({words.begin(), words.end()}); }
/// What a tuple is assigned to.
std::string unpacking(Words names) {
  return names.size() == 1 ? tuple_of(names) : comma_separated(names);
}

class CombinatorPrinter {
 public:
  CombinatorPrinter(const Statement& statement, const PythonScope& scope, ModuleScope& module)
      : statement_(statement),
        scope_(scope),
        module_(module),
        results_(statement.results),
        helpers_(scope.expressions_of(helpers_of(statement))),
        passed_(scope.expressions_of(passed_by(statement))) {}

  Lines print() const {
    const Words passed = passed_;
    const std::size_t half = passed.size() / 2;
    switch (const Combinator combinator = combinator_of(statement_)) {
      using enum Combinator;
      case Cond:
        return assign("torch.cond({}, {}, {})", scope_.expression(statement_.arguments[0]),
                      comma_separated(helpers_), tuple_of(passed));
      case WhileLoop: return while_loop();
      case Scan:
      case Map:
        return assign("torch._higher_order_ops.{}({}, {}{})", combinator, helpers_[0],
                      comma_separated(passed), keywords());
      case AssociativeScan: return associative_scan();
      case FlexAttention:
        return assign("torch.nn.attention.flex_attention.flex_attention({}, score_mod={}{})",
                      comma_separated(passed), helpers_[0], keywords());
      case Vmap:
        return assign("torch.vmap({}{})({})", helpers_[0], keywords(), comma_separated(passed));
      case Grad:
      case Jacrev:
      case Jacfwd:
        return assign("torch.func.{}({}{})({})", combinator, helpers_[0], argnums(),
                      comma_separated(passed));
      case Vjp: return vjp();
      case Jvp:
        return assign("torch.func.jvp({}, {}, {})", helpers_[0], tuple_of(passed.first(half)),
                      tuple_of(passed.last(half)));
      case Gradients: return gradients();
      default: throw InternalError(statement_.op + " needs a definition of its own");
    }
  }

 private:
  template <typename... Parts>
  Lines assign(fmt::format_string<Parts...> code, Parts&&... parts) const {
    return {comma_separated(results_) + " = " + fmt::format(code, std::forward<Parts>(parts)...)};
  }

  /// Each after a comma. `in_dims` must be a tuple.
  std::string keywords() const {
    std::string text;
    for (const auto& [name, value] : statement_.keywords) {
      const auto* items = value.as<Argument::List>();
      text +=
          fmt::format(", {}={}", name,
                      items ? tuple_of(scope_.expressions_of(*items)) : scope_.expression(value));
    }
    return text;
  }

  std::string argnums() const {
    Lines positions;
    while (positions.size() < passed_.size()) positions.push_back(std::to_string(positions.size()));
    return positions.size() == 1 ? "" : ", argnums=" + tuple_of(positions);
  }

  Lines while_loop() const {
    const std::string body = passed_.size() > 1 ? helpers_[1]
                                                : fmt::format("lambda {0}: ({1}({0}),)",
                                                              module_.shared("item"), helpers_[1]);
    return {fmt::format("{} = torch.while_loop({}, {}, {})", unpacking(results_), helpers_[0], body,
                        tuple_of(passed_))};
  }

  Lines associative_scan() const {
    const std::string operands =
        passed_.size() == 1
            ? helpers_[0] + ", " + passed_[0]
            : fmt::format("lambda {0}, {1}: {2}(*{0}, *{1}), {3}", module_.shared("left"),
                          module_.shared("right"), helpers_[0], tuple_of(passed_));
    return assign("torch._higher_order_ops.associative_scan({}{}{})", operands,
                  statement_.keyword("dim") ? "" : ", dim=0", keywords());
  }

  Lines vjp() const {
    const std::string pullback = module_.fresh("pullback");
    return {fmt::format("{}, {} = torch.func.vjp({}, {})", results_[0], pullback, helpers_[0],
                        comma_separated(Words(passed_).first(passed_.size() - 1))),
            fmt::format("{} = {}({})", unpacking(results_.subspan(1)), pullback, passed_.back())};
  }

  Lines gradients() const {
    const Words inputs = Words(passed_).subspan(2);
    const bool has_cotangent = !statement_.arguments[1].as<None>();
    const char* options = option_of(statement_, "create_graph", false).to_bool()
                              ? "create_graph=True"
                              : "retain_graph=True";
    // `.grad` is a copy where the other form may give the cotangent itself.
    if (statement_.spelling != Spelling::Method || has_cotangent) {
      return {fmt::format("{} = torch.autograd.grad({}, [{}], {}{})", unpacking(results_),
                          passed_[0], comma_separated(inputs),
                          has_cotangent ? passed_[1] + ", " : "", options)};
    }
    Lines fields;
    for (const std::string& input : inputs) fields.push_back(input + ".grad");
    return {
        fmt::format("{} = None", fmt::join(fields, " = ")),
        fmt::format("{}.backward(inputs=[{}], {})", passed_[0], comma_separated(inputs), options),
        assign("{}", comma_separated(fields))[0]};
  }

  const Statement& statement_;
  const PythonScope& scope_;
  ModuleScope& module_;
  Words results_;
  Lines helpers_;
  Lines passed_;
};

}  // namespace

Lines python_combinator(const Statement& statement, const PythonScope& scope, ModuleScope& module) {
  return CombinatorPrinter(statement, scope, module).print();
}

}  // namespace conformance
