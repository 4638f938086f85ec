#include "campaign/suites/accuracy_suite.h"

#include <algorithm>
#include <cfloat>
#include <tuple>

#include <fmt/format.h>

#include "oracles/exact/ulps.h"

namespace conformance {
namespace {

DenseTensor plane(DType dtype) {
  const std::vector<double> axis = plane_axis(dtype);
  std::vector<Scalar> points;
  for (const double y : axis) {
    for (const double x : axis) points.emplace_back(std::complex(x, y));
  }
  return {{std::ssize(axis), std::ssize(axis)}, Elements(dtype, points)};
}

std::string text_of(auto z) { return fmt::format("({:.9g}{:+.9g}j)", z.real(), z.imag()); }

/// One case's points, with their exact results.
class Yardstick {
 public:
  explicit Yardstick(const SuiteCase& test) : test_(test), points_(test.program.storages[0].data) {
    for (std::int64_t index = 0; index < points_.size(); ++index) {
      exact_.push_back(exact_value(test.op, points_.get(index).to_complex()));
    }
  }

  /// Adds a map to `maps` if the execution has a result to measure.
  Judgement judge(const std::string& backend, const Outcome& outcome,
                  std::vector<ErrorMap>& maps) const {
    const Execution& execution = outcome.compiled;
    if (!execution.empty() && execution[0].raised) {
      const Failure& failure = *execution[0].raised;
      return {.verdict = Verdict::Crash, .detail = failure.message, .failure = failure};
    }
    if (execution.empty() || execution[0].observations.empty() ||
        execution[0].observations[0].values.data.size() != points_.size()) {
      return {Verdict::Mismatch, "the output is missing, or has the wrong size"};
    }
    const Elements& results = execution[0].observations[0].values.data;
    ErrorMap& map = maps.emplace_back(backend, test_.op, test_.dtype, plane_axis(test_.dtype));
    for (std::int64_t index = 0; index < points_.size(); ++index) {
      map.errors.push_back(error_in_ulps(test_.op, test_.dtype, points_.get(index).to_complex(),
                                         exact_[index], results.get(index).to_complex()));
      if (outcome.flushes_subnormals && touches_subnormals(index)) map.errors.back().reset();
    }
    const int above = map.count_above(allowed_ulps);
    if (above == 0) return {};
    const auto worst = std::ranges::max_element(map.errors) - map.errors.begin();
    return {Verdict::Mismatch,
            fmt::format("{} of {} points are off; {}{} is {}, not {}", above, points_.size(),
                        test_.op, text_of(points_.get(worst).to_complex()), text_of(exact_[worst]),
                        text_of(results.get(worst).to_complex()))};
  }

 private:
  /// Whether the point has a subnormal part, or flushing could move its result by an ulp.
  bool touches_subnormals(std::int64_t index) const {
    const bool single = test_.dtype == DType::Complex64;
    const double least = single ? FLT_MIN : DBL_MIN;
    const auto is_subnormal = [&](double part) { return part != 0 && std::abs(part) < least; };
    const std::complex<double> z = points_.get(index).to_complex();
    const long double modulus = std::abs(exact_[index]);
    return is_subnormal(z.real()) || is_subnormal(z.imag()) ||
           (modulus != 0 && modulus < least / (single ? FLT_EPSILON : DBL_EPSILON));
  }

  const SuiteCase& test_;
  const Elements& points_;
  std::vector<Exact> exact_;
};

}  // namespace

std::vector<SuiteCase> AccuracySuite::cases() {
  std::vector<SuiteCase> cases;
  for (const std::string_view function : exact_functions()) {
    for (const DType dtype : {DType::Complex64, DType::Complex128}) {
      const std::string op(function);
      Program program{.functions = {{"fn", {"z"}, {{{"w"}, op, {variable("z")}}}, {"w"}}},
                      .steps = {{Call{"out", "fn", {variable("z")}}}}};
      add_tensor(program, "z", plane(dtype));
      cases.push_back({fmt::format("{}/{}", op, dtype), op, dtype, std::move(program)});
    }
  }
  return cases;
}

std::vector<TestResult> AccuracySuite::test(Tester& tester, const SuiteCase& test) {
  const Yardstick yardstick(test);
  std::vector<ErrorMap> maps;
  if (const auto trace = tester.trace(test.program); trace && !trace->failed_step) {
    yardstick.judge(
        "eager",
        {.compiled = {{.observations = {{.values = trace->calls.at("out").at("w").values}}}}},
        maps);
  }
  std::vector<TestResult> results;
  for (const Target& target : tester.setup().targets) {
    const auto began = Clock::now();
    const auto answer = tester.execute(test.program, target);
    if (const auto* outcome = std::get_if<Outcome>(&answer)) {
      results.push_back({outcome->unsupported
                             ? Judgement{Verdict::Unsupported, *outcome->unsupported}
                             : yardstick.judge(target.backend.name, *outcome, maps),
                         outcome->fallbacks});
    } else {
      results.push_back({std::get<Judgement>(answer)});
    }
    results.back().time = Clock::now() - began;
  }
  const std::scoped_lock lock(mutex_);
  maps_.insert(maps_.end(), maps.begin(), maps.end());
  return results;
}

std::vector<ErrorMap> AccuracySuite::maps() const {
  std::vector<ErrorMap> maps = maps_;
  std::ranges::sort(
      maps, {}, [](const ErrorMap& map) { return std::tie(map.function, map.dtype, map.backend); });
  return maps;
}

}  // namespace conformance
