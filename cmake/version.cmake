# The library `version`, which defines `version_text` of cli/version.h. Each build runs this file as
# a script, which rewrites the definition only if the commit has changed.

if(CMAKE_SCRIPT_MODE_FILE)
  execute_process(COMMAND git describe --always --dirty --abbrev=12 --exclude=*
    WORKING_DIRECTORY ${SOURCE} OUTPUT_VARIABLE commit OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  if(NOT commit OR NOT EXISTS ${SOURCE}/.git)
    set(commit unknown)
  endif()
  file(CONFIGURE OUTPUT ${OUTPUT} CONTENT [[
#include "cli/version.h"
std::string_view conformance::version_text() {
  return "conformance @RELEASE@ (commit @commit@, libtorch @LIBTORCH@, LLVM @LLVM@)";
}
]] @ONLY)
  return()
endif()

# The first "MAJOR.MINOR.PATCH" in a header.
function(read_version header variable)
  file(READ ${header} text)
  string(REGEX MATCH "\"([0-9]+\\.[0-9]+\\.[0-9]+)" _ "${text}")
  set(${variable} ${CMAKE_MATCH_1} PARENT_SCOPE)
endfunction()

read_version(${LIBTORCH_INCLUDE}/torch/headeronly/version.h libtorch_version)
read_version(${LLVM_INCLUDE}/llvm/Config/llvm-config.h llvm_version)
set(version_source ${PROJECT_BINARY_DIR}/version.cpp)
add_custom_target(version_source BYPRODUCTS ${version_source} COMMENT "Reading the commit"
  COMMAND ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR} -DOUTPUT=${version_source}
    -DRELEASE=${PROJECT_VERSION} -DLIBTORCH=${libtorch_version} -DLLVM=${llvm_version}
    -P ${CMAKE_CURRENT_LIST_FILE} VERBATIM)
add_library(version STATIC ${version_source})
target_include_directories(version PRIVATE ${PROJECT_SOURCE_DIR})
