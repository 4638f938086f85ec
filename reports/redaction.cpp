#include "reports/redaction.h"

#include <algorithm>
#include <cctype>
#include <utility>

#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>

#include "reports/markup.h"

namespace conformance {
namespace {

constexpr std::string_view command_prefix = "exec:";

bool is_one_of(char letter, std::string_view letters) {
  return letters.find(letter) != std::string_view::npos;
}

/// Whether a slash after this text starts a path, and is no division or part of an address.
bool can_precede_path(std::string_view before) {
  if (before.empty() || before.ends_with("file://")) return true;
  // A C++ compiler's `-I/usr/include` or `-isystem/usr/include`.
  while (before.size() > 1 && std::isalpha(static_cast<unsigned char>(before.back()))) {
    before.remove_suffix(1);
    if (before.ends_with(" -")) return true;
    if (!std::isalpha(static_cast<unsigned char>(before.back()))) return false;
  }
  return is_one_of(before.back(), " \t\n\"'`([{<>=,:;@~|") || before.ends_with("‘") ||
         before.ends_with("“");
}

/// The length of the path that `text` starts with. Only in quotes can it have spaces.
std::size_t path_length(std::string_view text, char previous) {
  if (is_one_of(previous, "\"'")) {
    const std::size_t end = text.find_first_of(std::string{previous, '\n'});
    if (end != text.npos && text[end] == previous) return end;
  }
  return std::min(text.find_first_of(" \t\n\"'`()[]{}<>,:;"), text.size());
}

}  // namespace

std::string public_name(const std::string& backend) {
  if (!backend.starts_with(command_prefix)) return backend;
  return fmt::format("worker-{:06x}", std::hash<std::string>{}(backend) & 0xFFFFFF);
}

std::string redacted(std::string_view raw) {
  const std::string plain = plain_text(raw);
  const std::string_view text = plain;
  std::string result;
  for (std::size_t index = 0; index < text.size();) {
    const std::string_view rest = text.substr(index);
    if (rest[0] == '/' && !rest.starts_with("//") && !rest.starts_with("/ ") &&
        can_precede_path(text.substr(0, index))) {
      const std::size_t length = path_length(rest, index == 0 ? ' ' : text[index - 1]);
      if (const std::size_t last_slash = rest.rfind('/', length - 1); last_slash > 0) {
        index += last_slash + 1;
        continue;
      }
    }
    result += text[index++];
  }
  return result;
}

std::string redacted(std::string text, const std::string& backend) {
  if (backend.starts_with(command_prefix)) {
    const std::string command = backend.substr(command_prefix.size());
    boost::replace_all(text, backend, public_name(backend));
    // A command of one word has no secret, and may be a common word.
    if (command.find(' ') != command.npos) boost::replace_all(text, command, public_name(backend));
  }
  return redacted(std::string_view(text));
}

Finding redacted(Finding finding) {
  const auto redact = [&](std::string& text) { text = redacted(std::move(text), finding.backend); };
  for (std::string* text :
       {&finding.title, &finding.source, &finding.judgement.detail, &finding.evidence,
        &finding.versions, &finding.symptom, &finding.mark_label}) {
    redact(*text);
  }
  if (auto& failure = finding.judgement.failure) {
    for (std::string* text : {&failure->type, &failure->message, &failure->trace}) redact(*text);
  }
  for (auto* text :
       {&finding.script, &finding.own_reproducer, &finding.known, &finding.first_failing_layer}) {
    if (*text) redact(**text);
  }
  if (auto& culprit = finding.culprit) {
    for (std::string* text : {&culprit->name, &culprit->source}) redact(*text);
  }
  for (LayerVerdict& tried : finding.ablation) redact(tried.layer);
  for (auto* values : {&finding.options, &finding.environment, &finding.program.options.switches}) {
    for (auto& [name, value] : *values) redact(value);
  }
  for (Program& program : finding.earlier) {
    for (auto& [name, value] : program.options.switches) redact(value);
  }
  for (auto [release, result] : std::exchange(finding.releases, {})) {
    finding.releases[redacted(release, finding.backend)] = std::move(result);
  }
  finding.backend = public_name(finding.backend);
  return finding;
}

}  // namespace conformance
