#include "campaign/reducing/script_editor.h"

#include <stdexcept>

#include <nlohmann/json.hpp>

#include "campaign/workers/launch.h"
#include "program/json/layout.h"

namespace conformance {
namespace {

CommandLine editor_command(const Setup& setup) {
  CommandLine command = capture_command(setup);
  command.arguments = {"-m", "conformance_scripts.reduction"};
  return command;
}

ScriptDraft read_draft(const JsonNode& reply) {
  return {reply["draft"].string(), reply["script"].string(), reply["guarded"].string(),
          reply["left"].string(), reply.map("imports", &JsonNode::string)};
}

}  // namespace

ScriptEditor::ScriptEditor(const Setup& setup, Scratch& scratch)
    : process_(editor_command(setup), scratch), limits_(overhead_limits(setup)) {}

std::vector<ScriptEdit> ScriptEditor::edits() {
  return ask({{"do", "list"}}).map("edits", [](const JsonNode& edit) {
    return ScriptEdit{edit["name"].string(), edit.flag("choice")};
  });
}

ScriptDraft ScriptEditor::open(const std::string& state) {
  return read_draft(ask({{"do", "show"}, {"draft", state}}));
}

std::size_t ScriptEditor::count_sites(const ScriptDraft& draft, const ScriptEdit& edit) {
  return ask_to_edit(draft, edit, {})["sites"].integer();
}

std::optional<ScriptDraft> ScriptEditor::apply(const ScriptDraft& draft, const ScriptEdit& edit,
                                               SiteRange sites) {
  const JsonNode reply = ask_to_edit(draft, edit, sites);
  if (!reply.find("draft")) return std::nullopt;
  return read_draft(reply);
}

std::vector<Origin> ScriptEditor::locate(const ScriptDraft& draft, std::vector<Origin> places) {
  Json request = {{"do", "locate"}, {"draft", draft.state}, {"places", Json::array()}};
  for (const Origin& place : places) {
    request["places"].push_back(Json::array({place.layer, place.file, place.line}));
  }
  for (auto place = places.begin(); const JsonNode& found : ask(request)["places"].items()) {
    *place = {place->result, found["layer"].string(), found["file"].string(),
              found["line"].integer()};
    ++place;
  }
  return places;
}

JsonNode ScriptEditor::ask_to_edit(const ScriptDraft& draft, const ScriptEdit& edit,
                                   SiteRange sites) {
  return ask({{"do", "edit"},
              {"draft", draft.state},
              {"edit", edit.name},
              {"begin", sites.begin},
              {"end", sites.end}});
}

JsonNode ScriptEditor::ask(const Json& request) {
  process_.send(json_line(request));
  const auto answer = process_.receive(limits_, {});
  if (const auto* ending = std::get_if<Ending>(&answer)) {
    throw std::runtime_error("the editor of scripts has ended:\n" + ending->log);
  }
  return JsonNode::parse(std::get<std::string>(answer));
}

}  // namespace conformance
