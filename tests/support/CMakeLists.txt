conformance_library(test_support SOURCES *.cpp PUBLIC program)
