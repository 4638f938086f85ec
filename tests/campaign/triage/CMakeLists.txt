conformance_test(campaign LINK campaign)
target_compile_definitions(campaign-test PRIVATE
  SAVED_ERRORS="${CMAKE_CURRENT_SOURCE_DIR}/saved_errors.json")
