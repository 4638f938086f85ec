# `cmake --install BUILD --component compiler --prefix DIR` installs the compiler as a CMake package.
include(CMakePackageConfigHelpers)

set(libraries compiler compiler_cpu compiler_cuda compiler_runtime compiler_loops compiler_ir program)
set_property(TARGET ${libraries} PROPERTY INTERFACE_INCLUDE_DIRECTORIES
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}> $<INSTALL_INTERFACE:include/conformance>)
set_property(TARGET compiler APPEND PROPERTY INTERFACE_COMPILE_FEATURES cxx_std_20)

install(TARGETS ${libraries} EXPORT conformance ARCHIVE DESTINATION lib/conformance COMPONENT compiler)
install(EXPORT conformance NAMESPACE conformance:: FILE conformance-targets.cmake
  DESTINATION lib/cmake/conformance COMPONENT compiler)
write_basic_package_version_file(conformance-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES conformance-config.cmake ${CMAKE_CURRENT_BINARY_DIR}/conformance-config-version.cmake
  DESTINATION lib/cmake/conformance COMPONENT compiler)

install(DIRECTORY ${PROJECT_SOURCE_DIR}/program DESTINATION include/conformance
  COMPONENT compiler FILES_MATCHING PATTERN *.h)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/backends/compiler DESTINATION include/conformance/backends
  COMPONENT compiler FILES_MATCHING PATTERN *.h
  REGEX "/(example|frontend|interpreter|lowerings|package|passes|stablehlo|torch|worker)$" EXCLUDE
  REGEX "/(faults|pipeline)\\.h$" EXCLUDE)
