cmake_minimum_required(VERSION 3.23)
project(ck_tensor VERSION 1.0.0 DESCRIPTION "Tensor operations for AMD GPUs, behind a C API" LANGUAGES NONE)

option(CK_TENSOR_FULL_SET "Build the kernels of every type, and not only those of fp32" OFF)
option(CK_TENSOR_BUILD_TESTS "Build and install the tests and the samples" ${CK_TENSOR_FULL_SET})

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

# A HIP compiler is a C++ compiler too, so a build machine needs no second one.
if(CMAKE_HIP_COMPILER AND NOT CMAKE_CXX_COMPILER AND NOT DEFINED ENV{CXX})
  set(CMAKE_CXX_COMPILER "${CMAKE_HIP_COMPILER}")
endif()
enable_language(CXX)

# The installed ck_kernels decides the platform, and the GPUs unless they are named here.
find_package(ck_kernels 1.0 REQUIRED)
if(NOT DEFINED GPU_TARGETS AND DEFINED CMAKE_HIP_ARCHITECTURES)
  set(GPU_TARGETS "${CMAKE_HIP_ARCHITECTURES}")
elseif(NOT DEFINED GPU_TARGETS)
  set(GPU_TARGETS "${ck_kernels_GPU_TARGETS}")
endif()

set(stub OFF)
set(device_language CXX)
if(ck_kernels_EMULATOR)
  set(GPU_TARGETS "")
elseif(ck_kernels_NVIDIA)
  set(GPU_TARGETS "")
  set(device_language CUDA)
elseif(NOT GPU_TARGETS)
  message(STATUS "GPU_TARGETS is empty: building a host-only stub, whose calls return \"not supported\"")
  set(stub ON)
elseif(ck_kernels_STUB)
  message(FATAL_ERROR "The ck_kernels in ${ck_kernels_DIR} is a host-only stub, and cannot serve ${GPU_TARGETS}. "
                      "Install one that was built for a GPU, or give an empty GPU_TARGETS.")
else()
  set(CMAKE_HIP_ARCHITECTURES "${GPU_TARGETS}")
  set(device_language HIP)
endif()
enable_language(${device_language})

foreach(language IN ITEMS CXX HIP CUDA)
  if(NOT CMAKE_${language}_STANDARD)
    set(CMAKE_${language}_STANDARD 17)
  endif()
endforeach()
add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX,HIP>:-Wall;-Wextra>")

add_library(ck_tensor SHARED src/status.cpp)
add_library(ck_tensor::ck_tensor ALIAS ck_tensor)
configure_file(include/ck_tensor/version.h.in include/ck_tensor/version.h @ONLY)
target_sources(ck_tensor PUBLIC FILE_SET HEADERS BASE_DIRS include "${PROJECT_BINARY_DIR}/include"
  FILES include/ck_tensor/ck_tensor.h include/ck_tensor/types.h "${PROJECT_BINARY_DIR}/include/ck_tensor/version.h")

# The script names each function, so a stub that lacks one does not link.
set(version_script "${PROJECT_SOURCE_DIR}/src/ck_tensor.map")
target_link_options(ck_tensor PRIVATE
  "LINKER:--version-script=${version_script}" LINKER:--no-undefined-version LINKER:--no-undefined)
set_target_properties(ck_tensor PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR} LINK_DEPENDS "${version_script}")

if(stub)
  target_sources(ck_tensor PRIVATE src/stub.cpp)
else()
  # Globbed, so that adding a kernel touches only its own folder.
  set(patterns src/contraction/*.cpp src/elementwise/*.cpp src/reduction/*.cpp)
  if(CK_TENSOR_FULL_SET)
    list(APPEND patterns src/contraction/full/*.cpp src/elementwise/full/*.cpp src/reduction/full/*.cpp)
  endif()
  file(GLOB device_sources CONFIGURE_DEPENDS ${patterns})
  list(APPEND device_sources src/device.cpp)
  set_source_files_properties(${device_sources} PROPERTIES LANGUAGE ${device_language})
  target_sources(ck_tensor PRIVATE ${device_sources}
    src/api.cpp src/log.cpp src/operation.cpp src/plan.cpp src/plan_cache.cpp)
  target_include_directories(ck_tensor PRIVATE src)
  target_compile_definitions(ck_tensor PRIVATE CK_TENSOR_FULL_SET=$<BOOL:${CK_TENSOR_FULL_SET}>)
  find_package(Threads REQUIRED)
  target_link_libraries(ck_tensor PRIVATE ck_kernels::ck_kernels Threads::Threads)
endif()

include(cmake/install.cmake)

if(CK_TENSOR_BUILD_TESTS)
  enable_language(C)
  enable_testing()
  add_subdirectory(test)
endif()
