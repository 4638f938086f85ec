#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "campaign/folder.h"
#include "campaign/triage/finding_folder.h"
#include "cli/chosen_finding.h"
#include "cli/setup_flags.h"
#include "cli/summary.h"
#include "program/error.h"
#include "program/json/layout.h"
#include "reports/markup.h"

namespace conformance {
namespace {

Mark mark_named(const std::string& typed) {
  const std::string word = boost::to_lower_copy(boost::trim_copy(typed));
  if (const auto mark = parse_enum<Mark>(word)) return *mark;
  if (word == "file") return Mark::Filed;
  if (word == "ignore") return Mark::Ignored;
  if (word == "opened" || word == "reopen" || word == "reopened") return Mark::Open;
  throw UserError(fmt::format("'{}' is no mark; expected DIR ID filed|ignored|open{}",
                              printable(typed),
                              word == "fixed" ? ". It is `replay` that finds a bug fixed" : ""));
}

class MarkFinding : public Command {
 public:
  std::string_view name() const override { return "mark"; }
  std::string_view purpose() const override { return "Record that a finding is filed or ignored"; }

  void declare(Arguments& arguments) override {
    arguments.positional("DIR", "A campaign folder", folder_);
    arguments.positional("ID", "A finding's id, or the start of it", id_);
    arguments.positional("MARK", "filed or ignored, which make it known; or open, to undo that",
                         mark_);
    arguments.option("--label TEXT", "A link, an issue as owner/project#12, or a reason",
                     [this](const std::string& text) {
                       label_ = boost::trim_copy(printable(text));
                       if (label_.empty()) throw UserError("the value is empty");
                     });
    flags_.declare_known(arguments);
    arguments.flag("--json", "Print the finding as JSON", json_);
  }

  ExitStatus run() override {
    const Setup setup = flags_.resolve();
    const Mark mark = mark_named(mark_);
    if (mark == Mark::Open && !label_.empty()) {
      throw UserError("--label goes with filed or ignored; an open finding has none");
    }
    expect_campaign(folder_);
    Store store(folder_);
    Finding finding = chosen_finding(store, id_);
    const bool keeps_label = label_.empty() && mark == finding.mark;
    store.set_mark(finding.id, mark, keeps_label ? finding.mark_label : label_);
    finding = store.marked(std::move(finding));
    finding.known = setup.known.label(finding);
    refresh_report(finding_folder(store.folder(), finding), finding);
    write_index(store, setup.known);
    print(finding);
    return ExitStatus::Clean;
  }

 private:
  void print(const Finding& finding) const {
    if (json_) {
      fmt::print("{}", json_document(Summary{.folder = folder_}.json(finding)));
      return;
    }
    fmt::print("{} is {}{}: {}\n", finding.id, name_of(finding.mark),
               finding.mark_label.empty() ? "" : " (" + finding.mark_label + ")",
               printable(finding.title));
    if (finding.mark == Mark::Open && finding.known) {
      fmt::print("The list of known bugs still has it, as {}.\n", printable(*finding.known));
    }
  }

  SetupFlags flags_;
  std::string folder_;
  std::string id_;
  std::string mark_;
  std::string label_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> mark_command() { return std::make_unique<MarkFinding>(); }

}  // namespace conformance
