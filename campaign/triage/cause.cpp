#include "campaign/triage/cause.h"

#include <algorithm>
#include <regex>

#include <fmt/format.h>
#include <fmt/ranges.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "program/catalogue.h"
#include "program/enum_set.h"
#include "program/flow/construct.h"
#include "program/inputs.h"
#include "program/overloaded.h"

namespace conformance {
namespace {

constexpr std::size_t max_message_length = 240;

std::string normalise(std::string message) {
  static const std::pair<std::regex, const char*> rules[] = {
      {std::regex(R"(0x[0-9a-f]+)"), "N"},
      {std::regex(R"([LG]\['\w+'\])"), "NAME"},
      {std::regex(R"(torch\.(cuda\.)?[A-Z]\w+Tensor|\b(CPU|CUDA)\w+Type\b)"), "TENSOR"},
      {std::regex(R"((torch\.|at::|c10::)?\b(u?int\d+(_t)?|b?float\d+|complex\d+|torch\.bool)"
                  R"(|Complex(Half|Float|Double)|BFloat16|Half|Float|Double|Long|Int|Short|Char)"
                  R"(|Byte|Bool)\b)"),
       "DTYPE"},
      {std::regex(R"((to type )[\w:<>]+( without overflow))"), "$1DTYPE$2"},
      {std::regex(R"([-+]?(\d+\.?\d*(e[-+]?\d+)?|\binf|\bnan)j?)"), "N"},
      // A symbolic size, and arithmetic on sizes.
      {std::regex(R"(\b[su]?N( ?(\*\*?|//|[-+]) ?[su]?N)*)"), "N"},
      {std::regex(R"([\[(](N+,? ?)*[\])])"), "[]"},
      // Python's refusal to compute with two types, whichever operator was asked for.
      {std::regex(R"((operand type\(s\) for) [^:]+:)"), "$1 OP:"},
      {std::regex(R"(^'[<>]=?' not supported)"), "OP not supported"},
      // A clause for each axis or argument that is wrong.
      {std::regex(R"(([^;]{8,})(; \1)+)"), "$1"},
  };
  message.resize(std::min({message.size(), message.find('\n'), 4 * max_message_length}));
  for (const auto& [pattern, replacement] : rules) {
    message = std::regex_replace(message, pattern, replacement);
  }
  return message.substr(0, max_message_length);
}

/// A message that names a dtype or a symbol identifies its cause wherever it was raised. One such
/// as "list index out of range" does not.
bool is_specific(const std::string& normalised) {
  static const std::regex named(R"(DTYPE|'[^']+'|aten[.:])");
  return std::regex_search(normalised, named);
}

std::string kind_of(const Judgement& judgement) {
  if (judgement.discrepancy) return std::string(name_of(judgement.discrepancy->check));
  // A signal's name is left out: libraries turn one signal into another.
  return judgement.failure ? judgement.failure->type : std::string(name_of(judgement.verdict));
}

std::string_view dtype_class(DType dtype) {
  if (!is_floating(dtype)) return name_of(category_of(dtype));
  return size_of(dtype) == 2 ? "16-bit float" : name_of(dtype);
}

void add_input_traits(const Program& program, std::set<std::string>& traits) {
  if (std::ranges::any_of(input_tensors(program), &Tensor::requires_grad)) {
    traits.insert("requires grad");
  }
  if (inputs_share_storage(program)) traits.insert("shared storage");
  for (const Bit bit : bits_of(program)) traits.emplace(name_of(bit));
}

void add_step_traits(const Program& program, std::set<std::string>& traits) {
  int calls = 0;
  for (const Step& step : program.steps) {
    const char* trait =
        std::visit(Overloaded{[&](const Call&) { return ++calls > 1 ? "repeated calls" : "call"; },
                              [](const Backward&) { return "backward"; },
                              [](const Mutate&) { return "mutation between steps"; },
                              [](const SetState&) { return "changing state"; },
                              [](const SetGradMode&) { return "grad mode"; }},
                   step.action);
    traits.insert(trait);
  }
}

/// A few percent, and no round number that a fault might err by exactly.
constexpr double slight_error = 1.0 / 32;

/// Whether a reduced program ends by viewing another operator's result. The view would have been
/// cut if that result had the wrong strides by itself.
bool ends_in_view_of_result(const Function& function) {
  const auto operators = operators_in(function.body);
  const Operator* last = operators.size() > 1 ? find_operator(operators.back()->op) : nullptr;
  return last != nullptr && last->group == Group::View;
}

std::string symptom_of(const Finding& finding) {
  const Judgement& judgement = finding.judgement;
  if (finding.culprit) {
    return fmt::format("{}{} in {} at {}", is_slight(judgement) ? "slight " : "", judgement.verdict,
                       finding.culprit->name, finding.first_failing_layer.value_or(""));
  }
  if (const std::set<std::string> idioms = idioms_of(finding.program); !idioms.empty()) {
    return fmt::format("{} {}", judgement.verdict, idioms);
  }
  if (const std::optional<std::string> lost = lost_error_of(judgement)) return *lost;
  // A compiler that drops `x * 1` drops `x + 0` too.
  if (judgement.discrepancy && judgement.discrepancy->misses_copy) {
    return fmt::format("no copy {}", circumstances_of(finding.program));
  }
  // A compiler that is free to lay out a view's base is so whatever computes and views it.
  if (judgement.discrepancy && judgement.discrepancy->check == Check::Strides &&
      std::ranges::any_of(finding.program.functions, ends_in_view_of_result)) {
    return fmt::format("strides of a view {}", circumstances_of(finding.program));
  }
  // Whether a wrong write shows in an output or in an input is an accident of the reduction.
  const bool is_write =
      judgement.discrepancy && judgement.discrepancy->check == Check::MutatedInput;
  return fmt::format("{} {}", is_write ? name_of(Check::Value) : kind_of(judgement),
                     traits_of(finding.program));
}

}  // namespace

std::optional<std::string> error_signature(const Judgement& judgement) {
  if (judgement.verdict != Verdict::Crash || !judgement.failure) return std::nullopt;
  const Failure& failure = *judgement.failure;
  if (failure.type == "signal" || failure.type == "exit" || failure.type == "memory limit") {
    return std::nullopt;
  }
  if (!failure.cause.empty()) return failure.cause;
  const std::string message = normalise(failure.message);
  return fmt::format("{}: {} @ {}", failure.type, message,
                     is_specific(message) ? "" : failure.origin);
}

std::optional<std::string> lost_error_of(const Judgement& judgement) {
  if (!judgement.discrepancy || judgement.discrepancy->check != Check::LostError) {
    return std::nullopt;
  }
  return normalise(judgement.detail);
}

bool is_slight(const Judgement& judgement) {
  if (!judgement.discrepancy || judgement.discrepancy->elements.empty()) return false;
  const std::vector<WrongElement>& elements = judgement.discrepancy->elements;
  double largest = 0;
  for (const WrongElement& element : elements) {
    largest = std::max(largest, std::abs(element.precise.to_complex()));
  }
  return std::ranges::all_of(elements, [&](const WrongElement& element) {
    return std::abs(element.compiled.to_complex() - element.precise.to_complex()) <
           slight_error * largest;
  });
}

bool has_wrong_numbers(const Judgement& judgement) {
  return judgement.discrepancy && judgement.discrepancy->check <= Check::MutatedInput;
}

bool ends_worker(const Judgement& judgement) {
  return judgement.verdict == Verdict::Timeout ||
         (judgement.verdict == Verdict::Crash && !error_signature(judgement));
}

std::string symptom_kind(const Judgement& judgement) {
  if (has_wrong_numbers(judgement)) return "numbers";
  return error_signature(judgement) ? "exception" : kind_of(judgement);
}

bool covers_symptom(const Judgement& bug, const Judgement& failure) {
  return symptom_kind(bug) == symptom_kind(failure) && (!is_slight(bug) || is_slight(failure));
}

bool same_failure(const Judgement& wanted, const Judgement& found) {
  if (wanted.verdict != found.verdict) return false;
  if (has_wrong_numbers(wanted) && found.discrepancy) {
    constexpr EnumSet<Check> upstream{Check::Value, Check::DType, Check::Shape};
    if (found.discrepancy->role == Role::Output && upstream.contains(found.discrepancy->check))
      return true;
  }
  return error_signature(wanted).value_or(kind_of(wanted)) ==
         error_signature(found).value_or(kind_of(found));
}

std::set<std::string> circumstances_of(const Program& program) {
  std::set<std::string> traits;
  add_input_traits(program, traits);
  add_step_traits(program, traits);
  for (const Function& function : program.functions) traits.merge(constructs_in(function));
  if (program.options.dynamic.value_or(false)) traits.insert("dynamic");
  for (const auto& [name, value] : program.options.switches) traits.insert(name);
  return traits;
}

std::set<std::string> traits_of(const Program& program) {
  std::set<std::string> traits = circumstances_of(program);
  for (const Function& function : program.functions) {
    for (const Statement* statement : operators_in(function.body))
      traits.insert(statement->op + "()");
  }
  for (const Tensor* input : input_tensors(program)) {
    if (input->dtype != DType::Float32) traits.emplace(dtype_class(input->dtype));
  }
  return traits;
}

std::string idiom_of(const Statement& statement) {
  return fmt::format("{} as {}", statement.is_operator() ? "an operator" : statement.op,
                     statement.idiom);
}

std::set<std::string> idioms_of(const Program& program) {
  std::set<std::string> idioms;
  for (const Function& function : program.functions) {
    for (const Statement* statement : statements_in(function.body)) {
      if (statement->idiom != Idiom::Plain) idioms.insert(idiom_of(*statement));
    }
  }
  return idioms;
}

std::set<Bit> telling_bits_of(const Program& program) {
  std::set<Bit> bits = bits_of(program);
  // Operators read this one themselves, each in its own way.
  bits.erase(Bit::ConjInput);
  return bits;
}

std::optional<std::string> bit_cause_of(const Finding& finding) {
  const std::set<Bit> bits = telling_bits_of(finding.program);
  if (bits.empty() || finding.culprit || ends_worker(finding.judgement)) return std::nullopt;
  return fmt::format("{} {} {} at {}", finding.backend, finding.options, bits,
                     finding.first_failing_layer.value_or(""));
}

std::string cause_of(const Finding& finding) {
  if (finding.script)
    return fmt::format("{} {} {}", finding.backend, finding.options, digest_of(*finding.script));
  return fmt::format("{} {} {}", finding.backend, finding.options,
                     error_signature(finding.judgement).value_or(symptom_of(finding)));
}

std::vector<std::string> with_degree(const Finding& finding, std::vector<std::string> causes) {
  // A culprit's cause has the degree in it.
  if (!is_slight(finding.judgement) || finding.culprit) return causes;
  causes.insert(causes.begin(), "slight " + causes.front());
  return causes;
}

std::string id_of(const std::string& cause) { return digest_of(cause).substr(0, id_length); }

std::string digest_of(const std::string& cause) {
  return fmt::format("{:016x}", XXH64(cause.data(), cause.size(), 0));
}

}  // namespace conformance
