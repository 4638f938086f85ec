add_executable(compiler-bench time_case.cpp)
target_link_libraries(compiler-bench PRIVATE compiler)
