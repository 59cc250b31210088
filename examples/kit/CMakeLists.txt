# cmake -B build -Dopdock_DIR="$(opdock config --cmake-dir)" && cmake --build build
cmake_minimum_required(VERSION 3.24)
project(effects CXX)

include(CheckLanguage)
check_language(CUDA)
if(CMAKE_CUDA_COMPILER)
  set(CMAKE_CUDA_ARCHITECTURES 75 CACHE STRING "")
  enable_language(CUDA)
endif()

find_package(opdock 1.1 REQUIRED)
opdock_add_plugin(effects SOURCES plugin.cpp
  KIT dilate.kit negative.kit ripple.kit shear.kit swiglu.kit swish.kit swish_backward.kit)
