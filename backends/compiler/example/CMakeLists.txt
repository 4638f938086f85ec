# A project of its own, which uses the installed package.
cmake_minimum_required(VERSION 3.29)
project(example LANGUAGES CXX)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

find_package(conformance 0.1 REQUIRED)
add_executable(example example.cpp)
target_link_libraries(example PRIVATE conformance::compiler)
