conformance_library(reports SOURCES *.cpp */*.cpp PUBLIC program)
