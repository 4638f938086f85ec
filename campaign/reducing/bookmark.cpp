#include "campaign/reducing/bookmark.h"

#include <fstream>
#include <iterator>
#include <utility>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "corpus/store/record.h"
#include "program/error.h"
#include "program/files.h"
#include "program/json/case.h"
#include "program/json/layout.h"
#include "reports/reproducer.h"

namespace conformance {
namespace {

namespace fs = std::filesystem;

constexpr const char* state_file = "state.json";
constexpr const char* original_file = "original.json";
constexpr const char* rejected_file = "rejected.txt";

}  // namespace

Bookmark::Bookmark(fs::path folder) : folder_(std::move(folder)) {
  if (!fs::exists(folder_ / state_file)) return;
  try {
    const JsonNode state = JsonNode::parse(read_file(folder_ / state_file));
    best_ = parse_record(state["best"].string());
    draft_ = state["draft"].string();
    if (!best_->script) best_->original = load_case(folder_ / original_file);
  } catch (const UserError& error) {
    throw UserError(fmt::format("cannot go on from {}: {}; remove that folder to start again",
                                folder_.string(), error.what()));
  }
  std::ifstream keys(folder_ / rejected_file);
  rejected_ = {std::istream_iterator<std::string>(keys), {}};
}

void Bookmark::keep(Finding best, std::string draft) {
  best.title = fmt::format("{}: {}", best.source, best.judgement.detail);
  if (!best.script) {
    if (!best_ || best_->original != best.original) {
      write_file(folder_ / original_file, print_case(best.original));
    }
    write_file(folder_ / "case.json", print_case(best.program));
  }
  write_file(folder_ / "repro.py", reproducer(best));
  // The original may be large, and does not change.
  Program original = std::exchange(best.original, best.program);
  write_file(folder_ / state_file, json_line({{"best", print_record(best)}, {"draft", draft}}));
  best.original = std::move(original);
  if (best_ ? best_->program != best.program || draft_ != draft : is_new_) has_moved_ = true;
  best_ = std::move(best);
  draft_ = std::move(draft);
}

void Bookmark::reject(const std::string& key) {
  rejected_.insert(key);
  // A key that a kill has cut short must not spoil the next.
  std::ofstream(folder_ / rejected_file, std::ios::app) << '\n' << key;
  has_moved_ = true;
}

void Bookmark::clear() {
  is_new_ = false;
  best_.reset();
  draft_.clear();
  rejected_.clear();
  fs::remove_all(folder_);
  std::error_code not_empty;
  fs::remove(folder_.parent_path(), not_empty);
}

}  // namespace conformance
