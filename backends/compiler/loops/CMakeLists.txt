conformance_library(compiler_loops SOURCES *.cpp OPTIONS -fPIC PUBLIC compiler_ir PRIVATE Boost::headers)
