#include "reports/accuracy.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <set>

#include <fmt/format.h>

namespace conformance {
namespace {

struct Band {
  const char* colour;
  std::string label;
};

std::array<Band, 6> bands(double allowed) {
  return {{{"#e8f1f8", "up to 1 ulp"},
           {"#9ecae1", fmt::format("up to {}", allowed)},
           {"#fdae6b", "up to 1,000"},
           {"#d7301f", "more"},
           {"#3f007d", "wrong special value"},
           {"#bdbdbd", "undefined"}}};
}

std::size_t band_of(std::optional<double> error, double allowed) {
  if (!error) return 5;
  if (std::isinf(*error)) return 4;
  return (*error > 1) + (*error > allowed) + (*error > 1000);
}

constexpr int cell = 3;
constexpr int margin = 24;
constexpr int panels_per_row = 6;

/// A row's neighbours of one colour are drawn as one rectangle.
std::string panel(const ErrorMap& map, double allowed) {
  const int side = map.axis.size();
  std::string svg = fmt::format(R"(<text y="-6">{} {}</text>)", map.function, map.dtype);
  const auto colours = bands(allowed);
  for (int row = 0; row < side; ++row) {
    const auto band = [&](int column) { return band_of(map.errors[row * side + column], allowed); };
    for (int begin = 0, end = 0; begin < side; begin = end) {
      while (end < side && band(end) == band(begin)) ++end;
      svg += fmt::format(R"(<rect x="{}" y="{}" width="{}" height="{}" fill="{}"/>)", begin * cell,
                         (side - 1 - row) * cell, (end - begin) * cell, cell,
                         colours.at(band(begin)).colour);
    }
  }
  return svg + fmt::format(R"(<path d="M0 {0}H{1}M{0} 0V{1}" stroke="#0003"/>)", side * cell / 2,
                           side * cell);
}

std::string legend(double allowed) {
  std::string svg = fmt::format(
      R"(<text x="{}" y="20">Error against GNU MPC. Real parts run right and imaginary parts up, )"
      "from -inf through both zeros to inf, by rank and not to scale.</text>\n",
      margin);
  int x = margin;
  for (const Band& band : bands(allowed)) {
    svg += fmt::format(R"(<rect x="{}" y="30" width="12" height="12" fill="{}"/>)"
                       R"(<text x="{}" y="40">{}</text>)",
                       x, band.colour, x + 16, band.label);
    x += 160;
  }
  return svg + '\n';
}

}  // namespace

double ErrorMap::worst() const {
  double worst = 0;
  for (const auto& error : errors) {
    if (error && std::isfinite(*error)) worst = std::max(worst, *error);
  }
  return worst;
}

int ErrorMap::count_above(double ulps) const {
  return std::ranges::count_if(errors, [&](const auto& error) { return error > ulps; });
}

std::string ulp_table(const std::vector<ErrorMap>& maps, double allowed) {
  std::set<std::string> backends;
  std::map<std::string, std::map<std::string, std::string>> rows;
  for (const ErrorMap& map : maps) {
    backends.insert(map.backend);
    const int above = map.count_above(allowed);
    rows[fmt::format("{} {}", map.function, map.dtype)][map.backend] =
        fmt::format("{:.2g}{}", map.worst(), above > 0 ? fmt::format(" ({})", above) : "");
  }
  std::string text = fmt::format(
      "Worst error in ulps of the modulus (points above {}, or with a wrong special value)\n{:22}",
      allowed, "");
  for (const std::string& backend : backends) text += fmt::format(" {:>17}", backend);
  for (auto& [label, cells] : rows) {
    text += fmt::format("\n{:22}", label);
    for (const std::string& backend : backends) {
      text += fmt::format(" {:>{}}", cells[backend], std::max<std::size_t>(17, backend.size()));
    }
  }
  return text + '\n';
}

std::string error_maps_svg(const std::vector<ErrorMap>& maps, const std::string& backend,
                           double allowed) {
  const int pitch = (maps.empty() ? 0 : maps.front().axis.size() * cell) + margin;
  std::string body = legend(allowed);
  int count = 0;
  for (const ErrorMap& map : maps) {
    if (map.backend != backend) continue;
    body += fmt::format("<g transform=\"translate({} {})\">{}</g>\n",
                        margin + count % panels_per_row * pitch,
                        3 * margin + count / panels_per_row * pitch, panel(map, allowed));
    ++count;
  }
  return fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" width="{}" height="{}" font-family="sans-serif" )"
      R"(font-size="12" shape-rendering="crispEdges"><rect width="100%" height="100%" fill="white"/>)"
      "\n{}</svg>\n",
      margin + panels_per_row * pitch,
      3 * margin + (count + panels_per_row - 1) / panels_per_row * pitch, body);
}

}  // namespace conformance
