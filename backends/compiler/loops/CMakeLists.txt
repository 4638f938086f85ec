conformance_library(compiler_loops SOURCES *.cpp PUBLIC compiler_ir PRIVATE Boost::headers)
