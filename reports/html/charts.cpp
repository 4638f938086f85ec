#include <algorithm>

#include <fmt/format.h>

#include "reports/html/parts.h"

namespace conformance::html {
namespace {

struct Point {
  double minutes = 0;
  double value = 0;
};

/// Each value holds from the point before it.
std::string chart(std::string_view caption, const std::vector<Point>& points) {
  constexpr double left = 50, top = 10, width = 440, height = 130;
  const double latest = std::max(points.back().minutes, 1e-9);
  const double highest = std::ranges::max(points, {}, &Point::value).value;
  std::string path = fmt::format("M{} {}", left, top + height);
  for (const auto& [minutes, value] : points) {
    path += fmt::format("V{:.1f}H{:.1f}", top + (height * (1 - (value / std::max(highest, 1e-9)))),
                        left + (width * minutes / latest));
  }
  return fmt::format(R"(<figure><figcaption>{0}</figcaption>
<svg class="chart" role="img" aria-label="{0}" viewBox="0 0 500 160"><path d="{1}V140Z"/>
<text x="44" y="18">{2:.4g}</text><text x="44" y="140">0</text><text x="490" y="156">{3:.1f} minutes of running</text></svg></figure>
)",
                     caption, path, highest, latest);
}

}  // namespace

std::string charts(const std::vector<Run>& runs) {
  std::vector<Point> throughput;
  std::vector<Point> findings;
  // Runs follow one another on the axis, whatever lay between them.
  Sample before;
  for (const Run& run : runs) {
    Sample last;
    for (const Sample& sample : run.samples) {
      const double minutes = (before.seconds + sample.seconds) / 60;
      // A rate over a moment says nothing.
      const double span = sample.seconds - last.seconds;
      if (span >= 1 || (last.seconds == 0 && span > 0))
        throughput.push_back({minutes, (sample.cases - last.cases) / span});
      findings.push_back({minutes, static_cast<double>(before.findings + sample.findings)});
      last = sample;
    }
    before = {before.seconds + last.seconds, 0, before.findings + last.findings};
  }
  if (throughput.empty()) return "";
  return "<div class=\"columns\">\n" + chart("Cases a second", throughput) +
         chart("Findings made", findings) + "</div>\n";
}

}  // namespace conformance::html
