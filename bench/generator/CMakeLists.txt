find_package(benchmark REQUIRED)

add_executable(generator-bench generator_bench.cpp)
target_link_libraries(generator-bench PRIVATE generators oracles benchmark::benchmark_main)
target_compile_definitions(generator-bench PRIVATE BENCH_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}")
