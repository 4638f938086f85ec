conformance_library(variant SOURCES *.cpp EXCLUDE main.cpp PUBLIC backends PRIVATE torch_bridge)
conformance_executable(conformance-variant SOURCES main.cpp LINK variant)
# Without it, ATen/TensorOperators.h declares every operator.
target_compile_definitions(variant PRIVATE AT_PER_OPERATOR_HEADERS)
