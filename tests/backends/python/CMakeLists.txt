add_executable(python-test-bridge bridge.cpp)
target_link_libraries(python-test-bridge PRIVATE backends corpus generators oracles reports)

conformance_pytest(python-worker TOGETHER build parts printed_forms switches vendor versions)
