# What `fuzz --guided` runs on the embedded compiler. Only the code whose coverage is the guide is
# instrumented. Its objects come first in a link, so the ordinary libraries supply just the rest.
add_custom_target(guided)

set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=undefined)

function(instrumented_objects name folder)
  list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/${folder}/)
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  add_library(${name} OBJECT ${sources})
  conformance_compile(${sources} OPTIONS -O0 -gline-tables-only ${sanitizers}
    -fsanitize-coverage=inline-8bit-counters,pc-table)
  target_link_libraries(${name} PUBLIC program)
  # With libFuzzer, a shared ASan would not be the first library.
  target_link_options(${name} PUBLIC ${sanitizers} -static-libsan)
endfunction()

function(guided_executable name source)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE ${ARGN})
  add_dependencies(guided ${name})
  install(TARGETS ${name} COMPONENT product OPTIONAL)
endfunction()

# LLVM's headers change with ASan, so the code that includes them must match the library.
instrumented_objects(instrumented_compiler backends/compiler
  *.cpp frontend/*.cpp ir/*.cpp loops/*.cpp lowerings/*.cpp passes/*.cpp)
instrumented_objects(instrumented_reader program json/case_reader.cpp json/node.cpp json/values.cpp
  elements.cpp tensor.cpp validate.cpp)

guided_executable(conformance-cpu-sanitized ${PROJECT_SOURCE_DIR}/backends/compiler/worker/main.cpp
  instrumented_compiler compiler_worker)
guided_executable(conformance-fuzz-compiler fuzz_compiler.cpp
  instrumented_compiler compiler_worker generators oracles -fsanitize=fuzzer)
guided_executable(conformance-fuzz-reader fuzz_reader.cpp instrumented_reader -fsanitize=fuzzer)
