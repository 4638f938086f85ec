conformance_pytest(cli)
conformance_test(quantities LINK Boost::headers)
target_sources(quantities-test PRIVATE ${PROJECT_SOURCE_DIR}/cli/quantities.cpp)
conformance_compile(${PROJECT_SOURCE_DIR}/cli/quantities.cpp OPTIONS -O0)
