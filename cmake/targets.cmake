# A target's sources are glob patterns relative to its folder, so a new file needs no line here.

# What the launcher builds.
add_custom_target(product)

# conformance_library(NAME SOURCES PATTERN... [EXCLUDE FILE...] [OPTIONS OPTION...]
#                     [PUBLIC LIB...] [PRIVATE LIB...])
function(conformance_library name)
  cmake_parse_arguments(arg "" "" "SOURCES;EXCLUDE;OPTIONS;PUBLIC;PRIVATE" ${ARGN})
  file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${arg_SOURCES})
  list(REMOVE_ITEM sources "" ${arg_EXCLUDE})
  add_library(${name} STATIC ${sources})
  conformance_compile(${sources} OPTIONS ${arg_OPTIONS})
  target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(${name} PUBLIC ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
endfunction()

# conformance_executable(NAME SOURCES PATTERN... LINK LIB...): a part of the product, in bin/.
function(conformance_executable name)
  cmake_parse_arguments(arg "" "" "SOURCES;LINK" ${ARGN})
  file(GLOB sources CONFIGURE_DEPENDS ${arg_SOURCES})
  add_executable(${name} ${sources})
  conformance_compile(${sources})
  target_link_libraries(${name} PRIVATE ${arg_LINK})
  add_dependencies(product ${name})
  install(TARGETS ${name} COMPONENT product)
endfunction()

# conformance_data(FOLDER NAME): the product finds FOLDER at bin/../share/conformance/NAME.
function(conformance_data folder name)
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/conformance)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${folder}
    ${PROJECT_BINARY_DIR}/share/conformance/${name} SYMBOLIC)
  if(IS_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/${folder})
    install(DIRECTORY ${folder}/ DESTINATION share/conformance/${name} COMPONENT product
      REGEX "/(__pycache__|CMakeLists.txt|notation|store)$|\\.(cpp|h)$" EXCLUDE)
  else()
    install(FILES ${folder} DESTINATION share/conformance RENAME ${name} COMPONENT product)
  endif()
endfunction()

# conformance_test(NAME LINK LIB...): this folder's GoogleTest files as the target NAME-test.
function(conformance_test name)
  cmake_parse_arguments(arg "" "" "LINK" ${ARGN})
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(${name}-test ${sources})
  conformance_compile(${sources} OPTIONS -O0)
  target_link_libraries(${name}-test PRIVATE ${arg_LINK} test_support GTest::gmock_main)
  add_test(NAME ${name} COMMAND ${name}-test --gtest_brief=1)
endfunction()

# conformance_pytest(NAME [TOGETHER STEM...]): a test for each pytest file here, with the built
# programs on PATH. The files test_STEM.py share the test NAME, and so one import of PyTorch.
function(conformance_pytest name)
  cmake_parse_arguments(arg "" "" "TOGETHER" ${ARGN})
  file(GLOB files CONFIGURE_DEPENDS test_*.py)
  foreach(file IN LISTS files)
    string(REGEX REPLACE ".*/test_(.*)\\.py" "\\1" stem ${file})
    set(test ${name})
    if(NOT stem IN_LIST arg_TOGETHER)
      string(APPEND test -${stem})
    endif()
    list(APPEND tests ${test})
    list(APPEND files_of_${test} ${file})
  endforeach()
  list(REMOVE_DUPLICATES tests)
  foreach(test IN LISTS tests)
    add_test(NAME ${test}
      COMMAND ${CONFORMANCE_PYTHON} -B -m pytest -q -p no:cacheprovider ${files_of_${test}})
    # They are the slow ones, so they start first.
    set_tests_properties(${test} PROPERTIES COST 60
      ENVIRONMENT_MODIFICATION PATH=path_list_prepend:${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
  endforeach()
endfunction()

# conformance_imports_module(TEST): a Python of that test imports the embedded compiler.
function(conformance_imports_module test)
  if(CONFORMANCE_SANITIZED)
    # ASan must be in Python before the module is, and must find the C++ library's `throw` by then.
    find_library(ASAN_LIBRARY clang_rt.asan-${CMAKE_SYSTEM_PROCESSOR} REQUIRED)
    find_library(CXX_LIBRARY libstdc++.so.6 REQUIRED)
    set_property(TEST ${test} PROPERTY ENVIRONMENT
      LD_PRELOAD=${ASAN_LIBRARY}:${CXX_LIBRARY} ASAN_OPTIONS=detect_leaks=0)
  endif()
endfunction()
