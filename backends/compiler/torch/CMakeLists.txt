# The back end of torch.compile. With share/conformance/site on its path, Python finds it by name.
find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_library(LIBTORCH_PYTHON torch_python REQUIRED)
execute_process(OUTPUT_VARIABLE torch_version OUTPUT_STRIP_TRAILING_WHITESPACE
  COMMAND_ERROR_IS_FATAL ANY COMMAND ${Python_EXECUTABLE} -I -c
  "import importlib.metadata; print(importlib.metadata.version('torch'))")

set(site share/conformance/site)
set(record ${PROJECT_BINARY_DIR}/${site}/conformance_compiler-${PROJECT_VERSION}.dist-info)
file(CONFIGURE OUTPUT ${record}/METADATA CONTENT [[
Metadata-Version: 2.1
Name: conformance-compiler
Version: @PROJECT_VERSION@
Requires-Dist: torch==@torch_version@
]])
file(CONFIGURE OUTPUT ${record}/entry_points.txt CONTENT [[
[torch_dynamo_backends]
conformance = conformance_compiler:backend
]])
file(CONFIGURE OUTPUT conformance.pth CONTENT "../../../${site}\n")
conformance_data(conformance_compiler site/conformance_compiler)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
Python_add_library(conformance_native MODULE WITH_SOABI ${sources})
conformance_compile(${sources} OPTIONS -fPIC)
target_link_libraries(conformance_native PRIVATE compiler libtorch ${LIBTORCH_PYTHON})
target_link_options(conformance_native PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(conformance_native PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${site})
add_dependencies(product conformance_native)

install(TARGETS conformance_native DESTINATION ${site} COMPONENT product)
install(DIRECTORY ${record} DESTINATION ${site} COMPONENT product)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/conformance.pth COMPONENT product
  DESTINATION lib/python${Python_VERSION_MAJOR}.${Python_VERSION_MINOR}/site-packages)
