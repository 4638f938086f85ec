find_package(Boost REQUIRED CONFIG COMPONENTS process)

conformance_library(campaign
  SOURCES *.cpp bisection/*.cpp fuzzing/*.cpp reducing/*.cpp scripts/*.cpp suites/*.cpp
    triage/*.cpp workers/*.cpp
  PUBLIC backends bundle corpus exact generators reducers reports store Threads::Threads
  PRIVATE Boost::process ${CMAKE_DL_LIBS})
target_compile_definitions(campaign PRIVATE CONFORMANCE_PYTHON="${CONFORMANCE_PYTHON}")

conformance_executable(conformance-reference SOURCES reference/*.cpp
  LINK backends generators oracles)

add_subdirectory(guided)
