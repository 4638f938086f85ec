#include "campaign/fuzzing/guide.h"

#include <fstream>

#include "campaign/triage/cause.h"
#include "generators/choices.h"
#include "program/error.h"
#include "program/files.h"

namespace conformance {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t word = ByteChoices::bytes_per_choice;
constexpr std::size_t ample_words = 8192;
constexpr double fresh_share = 0.5;

std::string random_words(std::size_t count, Choices& choices) {
  std::string bytes(count * word, '\0');
  for (char& byte : bytes) byte = static_cast<char>(choices.below(256));
  return bytes;
}

std::size_t random_place(const std::string& bytes, Choices& choices) {
  return choices.below((bytes.size() / word) + 1) * word;
}

/// Early choices pick the profile and the inputs, and later ones the statements in turn. So a
/// change keeps the program up to some point, and often much of what follows.
std::string mutate(std::string bytes, const std::string& other, Choices& choices) {
  const std::size_t place = random_place(bytes, choices);
  switch (choices.below(3)) {
    case 0: return bytes.substr(0, place);
    case 1: return bytes.substr(0, place) + other.substr(random_place(other, choices));
    default:
      for (std::int64_t count = choices.between(4, 32); count > 0; --count) {
        bytes.replace(random_place(bytes, choices), word, random_words(1, choices));
      }
      return bytes;
  }
}

}  // namespace

Coverage::Coverage(fs::path file) : file_(std::move(file)) {
  if (!fs::exists(file_)) write_file(file_, "");
  output_.open(file_, std::ios::app);
  if (!fs::is_regular_file(file_)) return;
  std::ifstream stream(file_);
  for (std::string line; std::getline(stream, line);) lines_.insert(line);
}

std::size_t Coverage::add(const std::vector<std::string>& lines) {
  const std::scoped_lock lock(mutex_);
  const std::size_t before = lines_.size();
  std::string text;
  for (const std::string& line : lines) {
    if (lines_.insert(line).second) text += line + '\n';
  }
  if (!text.empty() && !(output_ << text << std::flush)) {
    throw UserError("cannot write " + file_.string());
  }
  return lines_.size() - before;
}

Guide::Guide(fs::path folder) : folder_(std::move(folder)) {
  fs::create_directories(folder_);
  for (const fs::path& path : std::set<fs::path>(fs::directory_iterator(folder_), {})) {
    std::ifstream file(path, std::ios::binary);
    kept_.emplace_back(std::istreambuf_iterator<char>(file), std::istreambuf_iterator<char>());
  }
}

std::string Guide::next_choices(std::uint64_t seed, std::int64_t index) {
  SeededChoices choices(seed, index);
  std::string bytes;
  if (const std::scoped_lock lock(mutex_); !kept_.empty() && !choices.chance(fresh_share)) {
    const std::string& parent = choices.pick(kept_);
    bytes = mutate(parent, choices.pick(kept_), choices);
  }
  return bytes + random_words(ample_words, choices);
}

void Guide::keep(const std::string& choices) {
  write_file(folder_ / digest_of(choices), choices);
  const std::scoped_lock lock(mutex_);
  kept_.push_back(choices);
}

}  // namespace conformance
