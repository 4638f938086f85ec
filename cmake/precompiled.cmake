# Parsing the standard library and fmt is a third of the time that a file takes. CMake's own
# precompiled headers name the build folder, so ccache could not share them between clones.

set(precompiled_headers algorithm chrono complex deque filesystem fstream functional map memory mutex
  numeric optional random ranges set span sstream unordered_map variant vector fmt/format.h fmt/ranges.h)
list(TRANSFORM precompiled_headers PREPEND --include=)
# The main file can be any short header that lies outside the clone.
find_file(FMT_CORE_HEADER fmt/core.h REQUIRED)

# conformance_compile(FILE... [OPTIONS OPTION...]): compiles this folder's FILEs with the options and
# with those headers, which are precompiled once for each set of options.
function(conformance_compile)
  cmake_parse_arguments(arg "" "" "OPTIONS" ${ARGN})
  set(options -pthread ${arg_OPTIONS})
  string(MD5 key "${options}")
  set(header ${PROJECT_BINARY_DIR}/precompiled-${key}.pch)
  if(NOT TARGET precompiled-${key})
    string(TOUPPER "${CMAKE_BUILD_TYPE}" type)
    separate_arguments(flags UNIX_COMMAND "${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_${type}}")
    add_custom_command(OUTPUT ${header} WORKING_DIRECTORY / COMMENT "Precompiling headers" VERBATIM
      COMMAND ${CMAKE_CXX_COMPILER} ${flags} -std=c++${CMAKE_CXX_STANDARD} -DFMT_SHARED ${options}
        -fpch-instantiate-templates -Xclang -fno-pch-timestamp ${precompiled_headers}
        -c -xc++-header ${FMT_CORE_HEADER} -o ${header})
    add_custom_target(precompiled-${key} DEPENDS ${header})
  endif()
  set_source_files_properties(${arg_UNPARSED_ARGUMENTS} PROPERTIES
    COMPILE_OPTIONS "${options};-include-pch;${header}" OBJECT_DEPENDS ${header})
endfunction()
