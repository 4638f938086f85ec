#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>

#include "program/json/layout.h"
#include "reports/html/parts.h"

namespace conformance::html {

std::string data_tag(std::string_view id) {
  return fmt::format(R"(<script type="application/json" id="{}">)", id);
}

std::string data_element(std::string_view id, const Json& data) {
  return data_tag(id) + boost::replace_all_copy(json_line(data), "<", "\\u003c") + "</script>\n";
}

}  // namespace conformance::html
