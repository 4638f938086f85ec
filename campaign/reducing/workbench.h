#pragma once

#include <functional>
#include <string>
#include <vector>

#include "campaign/reducing/bookmark.h"
#include "campaign/reducing/crew.h"
#include "reducers/reduce.h"

namespace conformance {

/// What `reduce` adds to a search, of a program or of a script: the other jobs, a bookmark, and a
/// word on what is left.
class Workbench {
 public:
  using Say = std::function<void(const std::string&)>;
  using Judge = std::function<Judgement(Tester&, const Program&)>;
  using Gate = std::function<bool(const Program&, const Judgement&)>;

  Workbench(Tester& tester, Crew& crew, Bookmark& bookmark, Say say);

  Bookmark& bookmark() { return bookmark_; }
  /// How many trials a search should have ready.
  std::size_t window() const;

  void expect(std::vector<Trial> trials);
  /// Whether `accepts` the trial's judgement. A trial that it has refused is never made again.
  bool attempt(const Trial& trial, const std::function<bool(const Judgement&)>& accepts);

  void keep_program(Finding best);
  /// `left` is its size, in words.
  void keep_script(Finding best, std::string draft, const std::string& left);

  /// Makes the test of a search on `draft.program` run here. `name` tells its judge from others.
  void equip(ReductionTest& test, Finding& draft, const std::string& name, const Judge& judge,
             const Gate& accepts);

 private:
  void tell(const std::string& left);

  Tester& tester_;
  Crew& crew_;
  Bookmark& bookmark_;
  Say say_;
  std::string left_;
};

}  // namespace conformance
