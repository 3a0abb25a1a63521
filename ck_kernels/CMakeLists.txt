cmake_minimum_required(VERSION 3.21)
project(ck_kernels VERSION 1.0.0 DESCRIPTION "Tiled GEMM kernels for AMD GPUs, in HIP" LANGUAGES NONE)

option(CK_KERNELS_BUILD_GPU "Build and install the instance library for GPU_TARGETS" ON)
option(CK_KERNELS_BUILD_TESTS "Build the same kernels for the CPU, with tests against a host reference" OFF)
if(NOT CK_KERNELS_BUILD_GPU AND NOT CK_KERNELS_BUILD_TESTS)
  message(FATAL_ERROR "Nothing to build: turn on CK_KERNELS_BUILD_GPU or CK_KERNELS_BUILD_TESTS.")
endif()

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

# A HIP compiler is a C++ compiler too, so a build machine needs no second one.
if(CMAKE_HIP_COMPILER AND NOT CMAKE_CXX_COMPILER AND NOT DEFINED ENV{CXX})
  set(CMAKE_CXX_COMPILER "${CMAKE_HIP_COMPILER}")
endif()
enable_language(CXX)

if(CK_KERNELS_BUILD_GPU)
  # Left alone, the compiler would pick a target, and the package would hold code that nobody asked for.
  if(NOT DEFINED GPU_TARGETS AND NOT DEFINED CMAKE_HIP_ARCHITECTURES)
    message(FATAL_ERROR "GPU_TARGETS is not set. Name the GPUs, as in -DGPU_TARGETS='gfx90a;gfx1030', "
                        "or give an empty list for a host-only stub.")
  endif()
  set(GPU_TARGETS "${CMAKE_HIP_ARCHITECTURES}" CACHE STRING "GPUs to compile for, such as gfx90a;gfx1030")
  if(GPU_TARGETS)
    set(CK_KERNELS_STUB OFF)
    set(CMAKE_HIP_ARCHITECTURES "${GPU_TARGETS}")
    enable_language(HIP)
  else()
    message(STATUS "GPU_TARGETS is empty: building a host-only stub, whose calls return \"not supported\"")
    set(CK_KERNELS_STUB ON)
    set(GPU_TARGETS "")
  endif()
endif()

set(generated_include_dir "${PROJECT_BINARY_DIR}/include")
configure_file(cmake/config.h.in "${generated_include_dir}/ck_kernels/config.h" @ONLY)

# Globbed, so that adding or dropping an operation touches only that operation's files.
file(GLOB_RECURSE headers CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/include/*.hpp")
file(GLOB instance_sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/src/*.cpp")

if(CK_KERNELS_BUILD_GPU)
  add_library(ck_kernels STATIC ${instance_sources} ${headers})
  add_library(ck_kernels::ck_kernels ALIAS ck_kernels)
  if(NOT CK_KERNELS_STUB)
    # The property holds in this directory only: test/ compiles the same files as plain C++.
    set_source_files_properties(${instance_sources} PROPERTIES LANGUAGE HIP)
  endif()
  set_target_properties(ck_kernels PROPERTIES HIP_STANDARD 17 POSITION_INDEPENDENT_CODE ON)
  target_compile_features(ck_kernels PUBLIC cxx_std_17)
  target_compile_options(ck_kernels PRIVATE -Wall -Wextra)
  target_include_directories(ck_kernels PUBLIC
    "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>"
    "$<BUILD_INTERFACE:${generated_include_dir}>")
  include(cmake/install.cmake)
endif()

if(CK_KERNELS_BUILD_TESTS)
  enable_testing()
  add_subdirectory(test)
endif()
