#include "cli/progress.h"

#include <algorithm>

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "reports/markup.h"
#include "reports/wording.h"

namespace conformance {
namespace {

constexpr const char* erase_line = "\r\x1b[K";

bool is_live_terminal() {
  const char* kind = std::getenv("TERM");
  return isatty(STDERR_FILENO) && !(kind && std::string_view(kind) == "dumb");
}

std::size_t terminal_width() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 1 ? size.ws_col : 80;
}

/// A run goes on when nobody reads its progress any more, so errors are ignored.
void print(const std::string& text) { std::fputs(text.c_str(), stderr); }

}  // namespace

Progress::Progress(const Tally& tally) : tally_(tally), live_(is_live_terminal()) {}

Progress::~Progress() { clear(); }

void Progress::tick() {
  const Seconds elapsed = Clock::now() - began_;
  if (!live_ && elapsed < next_plain_line_) return;
  next_plain_line_ = elapsed + std::clamp<Seconds>(elapsed / 4, Seconds(10), Seconds(300));

  const std::scoped_lock lock(mutex_);
  const Counts counts = tally_.counts();
  const auto seconds = static_cast<std::int64_t>(elapsed.count());
  std::string line =
      fmt::format("[{}:{:02}:{:02}] ", seconds / 3600, seconds / 60 % 60, seconds % 60);
  line += counts.cases == 0 ? activity_
                            : fmt::format("{} ({:.1f}/s)", counted(counts.cases, "case"),
                                          counts.cases / elapsed.count());
  if (counts.cases > 0 && !counts.verdicts.empty()) {
    line += fmt::format(": {}; {}", verdict_list(counts.verdicts), counted(found_, "new finding"));
  }
  clear();
  print(live_ ? line.substr(0, terminal_width() - 1) : line + '\n');
}

void Progress::describe(const std::string& activity) {
  const std::scoped_lock lock(mutex_);
  activity_ = printable(activity);
}

void Progress::say(const std::string& line) {
  const std::scoped_lock lock(mutex_);
  say_over_progress(line);
}

void Progress::announce(const Finding& finding) {
  say(fmt::format("found {} on {}: {}", finding.id, finding.backend, finding.title));
  const std::scoped_lock lock(mutex_);
  ++found_;
}

void Progress::clear() {
  if (live_) print(erase_line);
}

void say_over_progress(const std::string& line) {
  print((is_live_terminal() ? erase_line : "") + printable(line) + '\n');
}

std::string verdict_list(const VerdictCounts& verdicts) {
  std::string text;
  for (const auto& [verdict, count] : verdicts) {
    text += fmt::format("{}{} {}", text.empty() ? "" : ", ", count, verdict);
  }
  return text;
}

}  // namespace conformance
