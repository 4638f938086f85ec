find_package(GTest REQUIRED)

# Every folder here mirrors a source folder and describes its own tests.
file(GLOB_RECURSE lists CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CMakeLists.txt)
foreach(list IN LISTS lists)
  cmake_path(GET list PARENT_PATH folder)
  if(folder)
    add_subdirectory(${folder})
  endif()
endforeach()
