# cmake -B build -Dopdock_DIR="$(opdock config --cmake-dir)" && cmake --build build
cmake_minimum_required(VERSION 3.18)
project(examples C CXX)
find_package(opdock 1.0 REQUIRED)

add_library(invert MODULE c_plugin/invert.c)
target_link_libraries(invert opdock::plugin)

add_executable(host hosts/host.cpp)
target_link_libraries(host opdock::opdock)

enable_testing()
add_test(NAME check COMMAND opdock::cli check $<TARGET_FILE:invert>)
