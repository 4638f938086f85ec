conformance_library(reducers SOURCES *.cpp edits/*.cpp PUBLIC program)
