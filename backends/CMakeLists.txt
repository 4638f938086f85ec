conformance_library(backends SOURCES *.cpp PUBLIC program PRIVATE Boost::headers)

add_subdirectory(compiler)
add_subdirectory(python)
add_subdirectory(variant)
