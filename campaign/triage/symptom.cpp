#include "campaign/triage/symptom.h"

#include <algorithm>
#include <ranges>
#include <regex>
#include <sstream>

#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/predicate.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <fmt/format.h>

#include "program/enum_set.h"
#include "reports/title.h"

namespace conformance {
namespace {

constexpr std::size_t max_message_length = 240;

std::string normalise(std::string message) {
  static const std::pair<std::regex, const char*> rules[] = {
      // A message that opens with all its operands is cut short at another word for each program.
      {std::regex(R"(^\([^()]*FakeTensor\(.*)"), "OPERANDS"},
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

/// A few percent, and no round number that a fault might err by exactly.
constexpr double slight_error = 1.0 / 32;

}  // namespace

std::string kind_of(const Judgement& judgement) {
  if (judgement.discrepancy) return std::string(name_of(judgement.discrepancy->check));
  // A signal's name is left out: libraries turn one signal into another.
  return judgement.failure ? judgement.failure->type : std::string(name_of(judgement.verdict));
}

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

bool tells_of(std::string_view log, const Failure& failure) {
  std::istringstream message(failure.message);
  return log.find(failure.type) != log.npos &&
         std::ranges::all_of(std::views::istream<std::string>(message), [&](const auto& word) {
           return !boost::all(word, boost::is_alpha()) || log.find(word) != log.npos;
         });
}

std::optional<Part> raising_frame(const Judgement& judgement) {
  if (!error_signature(judgement) || judgement.failure->origin.empty()) return std::nullopt;
  return Part{.name = judgement.failure->origin, .source = judgement.failure->source};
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

std::string symptom_of(const Judgement& judgement, Degree degree) {
  if (const auto signature = error_signature(judgement)) {
    return boost::trim_right_copy(signature->substr(0, signature->rfind(" @ ")));
  }
  if (const auto lost = lost_error_of(judgement)) return boost::trim_right_copy(*lost);
  if (!judgement.discrepancy) return kind_of(judgement);
  // Which tensors show a missing copy, or wrong numbers, is an accident of the program.
  if (judgement.discrepancy->misses_copy) return "no copy where eager makes one";
  return describe(has_wrong_numbers(judgement) ? Discrepancy{} : *judgement.discrepancy, degree);
}

}  // namespace conformance
