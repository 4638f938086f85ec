#include "backends/compiler/cuda/listing.h"

#include <boost/algorithm/string/erase.hpp>
#include <fmt/format.h>

#include "backends/compiler/cuda/text.h"

namespace conformance::compiler::cuda {

void Listing::add(std::string_view printed) {
  // Each graph counts its kernels from 0, and C's names know no namespace.
  graphs_ += fmt::format("\nnamespace graph{} {{  //{}}}\n", count_++,
                         boost::erase_all_copy(std::string(printed.substr(1)), "extern \"C\" "));
}

std::string Listing::text() const {
  return fmt::format("{}{}{}", prelude_text, library_text, graphs_);
}

}  // namespace conformance::compiler::cuda
