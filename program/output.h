#pragma once

#include <cerrno>
#include <cstdio>
#include <system_error>

namespace conformance {

/// Throws unless all that was printed on standard output has been written. At exit the C library
/// would drop the error, and a summary that nobody can read would end as success.
inline void flush_output() {
  errno = 0;
  if (std::fflush(stdout) == 0 && std::ferror(stdout) == 0) return;
  throw std::system_error(errno != 0 ? errno : EIO, std::generic_category(),
                          "cannot write the output");
}

}  // namespace conformance
