#include "campaign/bisection/bisection.h"

#include <algorithm>
#include <map>
#include <sstream>

#include <boost/algorithm/string/trim.hpp>
#include <fmt/format.h>

#include "campaign/bisection/search.h"
#include "program/error.h"

namespace conformance {
namespace {

/// With workers and caches of its own, so that nothing which one build compiled serves another.
std::optional<Replay> test_afresh(const Quarry& quarry, Attempt& attempt) {
  Scratch scratch(quarry.setup.scratch_limit);
  Tester tester(quarry.setup, scratch);
  // The reference is ours, so its failure to start is no reason to go on to the next.
  tester.start();
  try {
    Replay result = replay(tester, quarry.target, quarry.finding);
    attempt.recurrence = result.recurrence;
    const Judgement& judgement = result.result.judgement;
    if (!attempt.is_good() && !attempt.is_bad()) {
      attempt.reason = fmt::format("{}: {}", name_of(judgement.verdict), judgement.detail);
    }
    return result;
  } catch (const EnvironmentError& error) {
    attempt.reason = boost::trim_copy(std::string(error.what()));
  } catch (const UserError& error) {
    // An old one may lack the back end, or one of the finding's options.
    attempt.reason = error.what();
  }
  return std::nullopt;
}

std::string result_of(const Attempt& attempt) {
  return fmt::format("{}{}{}", name_of(attempt.recurrence),
                     attempt.reason.empty() ? "" : ", skipped: ", attempt.reason);
}

std::string commit_named(const Git& git, const char* flag, const std::string& revision) {
  const auto commit = git.ask(
      {"rev-parse", "--verify", "--end-of-options", boost::trim_copy(revision) + "^{commit}"});
  if (!commit) {
    throw UserError(fmt::format("{} '{}': the checkout has no such commit", flag, revision));
  }
  return *commit;
}

class CommitBisection {
 public:
  CommitBisection(const Quarry& quarry, Checkout& checkout, const Say& say)
      : quarry_(quarry), checkout_(checkout), git_(checkout.git()), say_(say) {}

  Bisection run(const std::string& good, const std::string& bad) {
    if (good == bad) throw UserError("--good and --bad are the same commit");
    const std::optional<std::string> fork = git_.ask({"merge-base", good, bad});
    if (!fork) throw UserError("--good and --bad have no ancestor in common in this checkout");
    if (fork == bad) throw UserError("--bad is an ancestor of --good, which must be the older one");
    try {
      // A release's tag is on a branch of its own, which may have a fix that the other lacks.
      if (holds("--bad", bad, /*must_fail=*/true) && holds("--good", good, /*must_fail=*/false) &&
          (fork == good ||
           holds("the commit where --good branches off", *fork, /*must_fail=*/false))) {
        search(good, bad);
      }
    } catch (const Interrupted&) {
      result_.conclusion = Conclusion::Interrupted;
    }
    return std::move(result_);
  }

 private:
  Attempt test(const std::string& commit, const std::string& role) {
    Attempt attempt{
        commit,
        git_.ask({"log", "-1", "--no-show-signature", "--format=%s", commit, "--"}).value_or("")};
    say_(fmt::format("Trying {} {} ({})", short_hash(commit), attempt.description, role));
    if (const auto problem = checkout_.visit(commit)) {
      attempt.reason = *problem;
    } else if (const auto replay = test_afresh(quarry_, attempt)) {
      attempt.release = "commit " + short_hash(commit) + replay->overrides;
    }
    say_("  " + result_of(attempt));
    return result_.attempts.emplace_back(std::move(attempt));
  }

  bool holds(const std::string& role, const std::string& commit, bool must_fail) {
    const Attempt attempt = test(commit, role);
    if (must_fail ? attempt.is_bad() : attempt.is_good()) return true;
    const std::string end = fmt::format("{}, {}", role, short_hash(commit));
    if (!attempt.is_good() && !attempt.is_bad()) {
      result_.conclusion = Conclusion::Unjudged;
      result_.explanation = fmt::format(
          "The finding {} on {}: {}",
          still_fails(attempt.recurrence) ? "gives way to another failure" : "cannot be judged",
          end, attempt.reason);
      return false;
    }
    result_.conclusion = Conclusion::WrongEnds;
    result_.explanation = fmt::format(
        "The finding {} on {}. Choose {} commit, or see that the back end runs what the checkout "
        "builds.",
        must_fail ? "passes" : "fails", end, must_fail ? "another" : "an older");
    return false;
  }

  void search(const std::string& good, const std::string& bad) {
    std::vector<std::string> commits;
    std::map<std::string, std::size_t> numbers;
    std::vector<std::vector<std::size_t>> parents;
    for (const std::string& line : git_.list(
             {"rev-list", "--topo-order", "--reverse", "--parents", bad, "^" + good, "--"}, '\n')) {
      std::istringstream hashes(line);
      hashes >> commits.emplace_back();
      numbers[commits.back()] = parents.size();
      parents.emplace_back();
      for (std::string parent; hashes >> parent;) {
        if (numbers.contains(parent)) parents.back().push_back(numbers.at(parent));
      }
    }
    for (CommitSearch search(std::move(parents));;) {
      result_.candidates.clear();
      for (const std::size_t left : search.candidates())
        result_.candidates.push_back(commits[left]);
      const std::optional<std::size_t> next = search.next();
      if (!next) break;
      const Attempt attempt =
          test(commits[*next], fmt::format("{} left", result_.candidates.size()));
      if (attempt.is_good()) {
        search.mark_good(*next);
      } else if (attempt.is_bad()) {
        search.mark_bad(*next);
      } else {
        search.skip(*next);
      }
    }
    result_.conclusion = result_.candidates.size() == 1 ? Conclusion::Found : Conclusion::Range;
  }

  const Quarry& quarry_;
  Checkout& checkout_;
  const Git& git_;
  const Say& say_;
  Bisection result_;
};

}  // namespace

const Attempt* Bisection::attempt(const std::string& name) const {
  const auto found = std::ranges::find(attempts, name, &Attempt::name);
  return found == attempts.end() ? nullptr : &*found;
}

const Attempt* Bisection::last_good() const {
  const auto found =
      std::find_if(attempts.rbegin(), attempts.rend(), std::mem_fn(&Attempt::is_good));
  return found == attempts.rend() ? nullptr : &*found;
}

Bisection bisect_pythons(Quarry quarry, const std::vector<std::filesystem::path>& pythons,
                         const Say& say) {
  Bisection result;
  std::vector<std::string> since_good;
  for (const std::filesystem::path& python : pythons) {
    Attempt attempt{python};
    quarry.setup.python = python;
    say("Trying " + attempt.name);
    try {
      if (const auto replay = test_afresh(quarry, attempt)) {
        attempt.description = attempt.release = replay->release;
      }
    } catch (const Interrupted&) {
      return result;
    }
    say("  " + result_of(attempt));
    result.attempts.push_back(attempt);
    since_good.push_back(attempt.name);
    if (attempt.is_good()) since_good.clear();
    if (!attempt.is_bad()) continue;
    result.conclusion = since_good.size() == 1 ? Conclusion::Found : Conclusion::Range;
    result.candidates = std::move(since_good);
    return result;
  }
  const bool all_pass = std::ranges::all_of(result.attempts, &Attempt::is_good);
  result.conclusion = all_pass ? Conclusion::WrongEnds : Conclusion::Unjudged;
  result.explanation = all_pass ? "The finding passes on every one of them."
                                : "The finding shows on none of them, but not all could be judged.";
  return result;
}

Bisection bisect_commits(const Quarry& quarry, Checkout& checkout, const std::string& good,
                         const std::string& bad, const Say& say) {
  const std::string good_commit = commit_named(checkout.git(), "--good", good);
  return CommitBisection(quarry, checkout, say)
      .run(good_commit, commit_named(checkout.git(), "--bad", bad));
}

}  // namespace conformance
