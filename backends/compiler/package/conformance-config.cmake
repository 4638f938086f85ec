include(CMakeFindDependencyMacro)
find_dependency(fmt)
find_dependency(nlohmann_json)
find_dependency(Boost CONFIG COMPONENTS headers)
find_dependency(OpenMP COMPONENTS CXX)

include(${CMAKE_CURRENT_LIST_DIR}/conformance-targets.cmake)
