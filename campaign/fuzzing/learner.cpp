#include "campaign/fuzzing/learner.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "program/catalogue.h"

namespace conformance {
namespace {

/// Learning begins once refusals are this many more than one case in `tolerated_period`.
constexpr int tolerated_period = 10;
constexpr int tolerated_excess = 10;

constexpr int probes_per_case = 16;
/// A dtype or a facility is probed through some operator, which may be the one that lacks it.
constexpr int tries_through_operators = 3;
constexpr int tries_in_doubt = 4;
/// After the agenda, one avoided demand is tried again in this many cases; and one case in this
/// many avoids nothing that was learnt.
constexpr int recheck_period = 10;
constexpr int spot_check_period = 100;
constexpr std::size_t max_examples = 1000;

/// A demand is left out if at least this share of the cases with it is refused, and that is as
/// surprising as chance is about once in 200 times. Nothing is, while refusals are few.
constexpr double telling_rate = 0.15;
constexpr double telling_surprise = 7;
constexpr double slight_rate = 0.02;

/// The likeliest first.
constexpr std::array usual_dtypes = {
    DType::Float32,    DType::Float64, DType::Float16,  DType::BFloat16, DType::Complex64,
    DType::Complex128, DType::Int32,   DType::Int64,    DType::Int8,     DType::UInt8,
    DType::Int16,      DType::Bool,    DType::Complex32};

/// The G statistic of so many refusals in so many cases, where `usual_rate` is expected.
double surprise_at(double refusals, double cases, double usual_rate) {
  const auto term = [](double seen, double expected) {
    return seen == 0 ? 0 : seen * std::log(seen / expected);
  };
  return 2 *
         (term(refusals, cases * usual_rate) + term(cases - refusals, cases * (1 - usual_rate)));
}

bool is_form(const std::string& demand) { return demand.ends_with(')'); }

/// These two come only with other demands, which are probed.
bool is_probed(Facility facility) {
  return facility != Facility::Aliases && facility != Facility::Strides;
}

}  // namespace

void Learner::begin() {
  is_learning_ = true;
  std::map<std::string, int> counts;
  for (const Example& example : examples_) {
    for (const std::string& demand : example.demands) counts[demand] += 1;
  }
  examples_.clear();
  std::vector<std::string> operators;
  for (const Operator& row : catalogue()) operators.emplace_back(row.name);
  std::ranges::stable_sort(operators, std::greater{},
                           [&](const std::string& name) { return counts[name]; });
  std::vector<std::string> others;
  for (const DType dtype : usual_dtypes) others.emplace_back(name_of(dtype));

  // The first task is to find one operator and one dtype that go together.
  constexpr std::size_t first_operators = 4;
  for (const std::string& dtype : others) {
    for (std::size_t rank = 0; rank < first_operators; ++rank) {
      if (!withheld_.contains(dtype)) agenda_.push_back({.wanted = {dtype, operators[rank]}});
    }
  }
  for (const char* name : enum_names(Facility{})) {
    if (is_probed(*parse_enum<Facility>(name))) others.emplace_back(name);
  }
  const auto plan = [&](const std::vector<std::string>& demands) {
    for (const std::string& demand : demands) {
      if (withheld_.contains(demand)) continue;
      avoid(demand);
      agenda_.push_back({.wanted = {demand}});
    }
  };
  plan(operators);
  for (int round = 0; round < tries_through_operators; ++round) plan(others);
}

int Learner::probes_due() {
  const std::scoped_lock lock(mutex_);
  if (!agenda_.empty()) return probes_per_case;
  if (cases_ % recheck_period != 0) return 0;
  std::erase_if(rechecks_,
                [&](const std::string& each) { return !lesson_.avoided.contains(each); });
  if (rechecks_.empty()) return 0;
  const std::string demand = rechecks_.front();
  std::ranges::rotate(rechecks_, rechecks_.begin() + 1);
  // No probe asks for a form, so cases try it again.
  if (is_form(demand)) {
    lesson_.avoided.erase(demand);
    return 0;
  }
  agenda_.push_back({.wanted = {demand}});
  return 1;
}

std::optional<Probe> Learner::next_probe() {
  const std::scoped_lock lock(mutex_);
  while (!agenda_.empty()) {
    Probe probe = std::move(agenda_.front());
    agenda_.pop_front();
    lesson_.is_complete |= agenda_.empty();
    const bool seeks_foothold = probe.wanted.size() > 1;
    const bool is_settled =
        seeks_foothold ? has_foothold() : lesson_.avoided.contains(probe.wanted[0]) == probe.doubts;
    if (is_settled) continue;
    if (!seeks_foothold && !parse_enum<DType>(probe.wanted[0])) {
      probe.wanted.emplace_back(has_foothold() ? usual_dtype_ : name_of(usual_dtypes[0]));
    }
    probe.number = orders_++;
    probe.avoided = lesson_.avoided;
    for (const std::string& demand : probe.wanted) probe.avoided.erase(demand);
    probe.avoided.insert(withheld_.begin(), withheld_.end());
    return probe;
  }
  return std::nullopt;
}

Demands Learner::avoided_in_next_case() {
  const std::scoped_lock lock(mutex_);
  Demands avoided = withheld_;
  if (++cases_ % spot_check_period != 0) {
    avoided.insert(lesson_.avoided.begin(), lesson_.avoided.end());
  }
  return avoided;
}

void Learner::accept(const Demands& demands) {
  for (const std::string& demand : demands) lesson_.avoided.erase(demand);
}

void Learner::avoid(const std::string& demand) {
  if (!lesson_.avoided.insert(demand).second) return;
  doubted_.erase(demand);
  std::erase(rechecks_, demand);
  rechecks_.push_back(demand);
  std::erase_if(examples_, [&](const Example& each) { return each.demands.contains(demand); });
}

void Learner::learn_from_probe(const Probe& probe, const Demands& demands, Verdict verdict) {
  const std::scoped_lock lock(mutex_);
  ++lesson_.probes;
  if (verdict == Verdict::Unsupported) {
    ++lesson_.declined_probes;
    if (probe.doubts) avoid(probe.wanted[0]);
    return;
  }
  accept(demands);
  for (const DType dtype : usual_dtypes) {
    if (!has_foothold() && demands.contains(name_of(dtype))) usual_dtype_ = name_of(dtype);
  }
}

void Learner::give_up(const Probe& probe) {
  const std::scoped_lock lock(mutex_);
  // The user's flags rule it out, whereas a facility may come within reach of other operators.
  if (find_operator(probe.wanted[0]) != nullptr) std::erase(rechecks_, probe.wanted[0]);
}

void Learner::learn_from_case(const Demands& demands, Verdict verdict) {
  if (verdict == Verdict::Invalid) return;
  const bool refused = verdict == Verdict::Unsupported;
  const std::scoped_lock lock(mutex_);
  if (!refused) accept(demands);
  if (first_common(demands, lesson_.avoided)) return;
  // Until then the examples serve only to rank operators, so a back end that accepts pays nothing.
  if (is_learning_ || refused) examples_.push_back({demands, refused});
  if (examples_.size() > max_examples) examples_.pop_front();
  if (is_learning_) {
    if (refused) doubt_operators(demands);
    if (refused) blame(demands);
    return;
  }
  excess_ += refused ? tolerated_period - 1 : -1;
  if (excess_ >= tolerated_excess * tolerated_period) begin();
}

/// One probe can be lucky: `atleast_2d` of a matrix does nothing, which any compiler can do.
void Learner::doubt_operators(const Demands& refused) {
  for (const std::string& demand : refused) {
    if (find_operator(demand) == nullptr || !doubted_.insert(demand).second) continue;
    agenda_.insert(agenda_.begin(), tries_in_doubt, {.wanted = {demand}, .doubts = true});
  }
}

/// Avoids the demand of a refused case that best predicts refusals, if one does so well.
void Learner::blame(const Demands& refused) {
  const auto all = static_cast<double>(examples_.size());
  const auto all_refusals =
      static_cast<double>(std::ranges::count_if(examples_, &Example::refused));
  if (all_refusals < slight_rate * all) return;
  const std::string* culprit = nullptr;
  double best = telling_surprise;
  for (const std::string& demand : refused) {
    double cases = 0;
    double refusals = 0;
    for (const Example& example : examples_) {
      if (!example.demands.contains(demand)) continue;
      cases += 1;
      refusals += example.refused ? 1 : 0;
    }
    // The extra cases keep a rate that rests on few examples away from 0 and 1.
    const double rate_without = (all_refusals - refusals + 1) / (all - cases + 2);
    if (refusals < 2 || refusals < cases * std::max(telling_rate, 2 * rate_without)) continue;
    const double surprise = surprise_at(refusals, cases, rate_without);
    // Of two that predict equally well, a form shuts out less.
    if (surprise < best || (surprise == best && !is_form(demand))) continue;
    culprit = &demand;
    best = surprise;
  }
  if (culprit != nullptr) avoid(*culprit);
}

std::optional<Lesson> Learner::lesson() const {
  const std::scoped_lock lock(mutex_);
  if (!is_learning_) return std::nullopt;
  Lesson lesson = lesson_;
  for (const Operator& row : catalogue()) {
    if (!withheld_.contains(row.name) && !lesson.avoided.contains(row.name)) {
      lesson.operators.emplace(row.name);
    }
  }
  return lesson;
}

}  // namespace conformance
