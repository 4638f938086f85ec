conformance_library(compiler_ir SOURCES ir/*.cpp PUBLIC program)

add_subdirectory(loops)
add_subdirectory(runtime)
add_subdirectory(cpu)
