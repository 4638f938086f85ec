conformance_library(torch_bridge SOURCES torch/*.cpp PUBLIC program libtorch)
