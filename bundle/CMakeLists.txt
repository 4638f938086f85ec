conformance_library(bundle SOURCES *.cpp PUBLIC program)
conformance_data(workloads workloads)

# It must start on a machine that has nothing but a C library, so it has its own C++ library and fmt,
# and takes from the compiler only what it uses.
conformance_executable(conformance-runner SOURCES runner/*.cpp LINK bundle compiler compiler_worker)
target_link_options(conformance-runner PRIVATE -static-libstdc++ -static-libgcc -s LINKER:--as-needed)
