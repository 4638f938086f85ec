#include "cli/subject_file.h"

#include "cli/progress.h"
#include "program/files.h"
#include "program/json/case.h"

namespace conformance {

void SubjectFile::declare(Arguments& arguments) {
  arguments.positional(
      "FILE", "A JSON case, or a .py script that uses torch.compile. A script is executed", file_);
  arguments.passed_on("Whatever follows -- is passed to the script: train.py -- --batch 2",
                      arguments_);
  arguments.option("--save FILE", "Also write the program as a JSON case", save_);
}

Subject SubjectFile::load(const Setup& setup) const {
  const auto note = [](const std::string& text) { say_over_progress("note: " + text); };
  Subject subject({file_, arguments_}, setup, note);
  if (save_.empty()) return subject;
  write_file(save_, print_case(subject.program()));
  if (const auto& shortfall = subject.capture().shortfall) note(shortfall->detail);
  return subject;
}

}  // namespace conformance
