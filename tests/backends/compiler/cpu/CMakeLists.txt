conformance_test(compiler-cpu LINK compiler_cpu)
# The reference evaluates every graph element by element.
set_source_files_properties(reference.cpp PROPERTIES COMPILE_OPTIONS -O1)
