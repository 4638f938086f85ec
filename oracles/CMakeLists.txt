conformance_library(torch_bridge SOURCES torch/*.cpp PUBLIC program libtorch)
conformance_library(oracles SOURCES *.cpp checks/*.cpp envelope/*.cpp PUBLIC program PRIVATE torch_bridge)
