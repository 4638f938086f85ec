add_executable(oracle-bench harden.cpp long_reduction.cpp oracle_bench.cpp)
target_link_libraries(oracle-bench PRIVATE generators oracles variant)
