# find_package(hip): the targets and variables that projects use of ROCm's package of that name.
get_filename_component(HIP_PACKAGE_PREFIX_DIR "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
set(HIP_PLATFORM amd)
set(HIP_COMPILER clang)
set(HIP_RUNTIME rocclr)
foreach(_hip_name hip HIP)
  set(${_hip_name}_INCLUDE_DIR "${HIP_PACKAGE_PREFIX_DIR}/include")
  set(${_hip_name}_INCLUDE_DIRS "${HIP_PACKAGE_PREFIX_DIR}/include")
  set(${_hip_name}_LIB_INSTALL_DIR "${HIP_PACKAGE_PREFIX_DIR}/lib")
  set(${_hip_name}_BIN_INSTALL_DIR "${HIP_PACKAGE_PREFIX_DIR}/bin")
  set(${_hip_name}_LIBRARY hip::host hip::device)
  set(${_hip_name}_LIBRARIES hip::host hip::device)
endforeach()
# Lets a program run in its build tree. Installing takes the folder out again.
list(APPEND CMAKE_BUILD_RPATH "${hip_LIB_INSTALL_DIR}")

if(TARGET hip::device)
  return()
endif()

add_library(hip::amdhip64 SHARED IMPORTED)
set_target_properties(hip::amdhip64 PROPERTIES
  IMPORTED_LOCATION "${hip_LIB_INSTALL_DIR}/libamdhip64.so"
  INTERFACE_INCLUDE_DIRECTORIES "${hip_INCLUDE_DIR}")

add_library(hip::host INTERFACE IMPORTED)
target_link_libraries(hip::host INTERFACE hip::amdhip64)
target_compile_definitions(hip::host INTERFACE __HIP_PLATFORM_AMD__=1)

if(DEFINED GPU_TARGETS)
  set(_hip_targets ${GPU_TARGETS})
else()
  set(_hip_targets ${AMDGPU_TARGETS})
endif()
list(TRANSFORM _hip_targets PREPEND --offload-arch=)

add_library(hip::device INTERFACE IMPORTED)
target_link_libraries(hip::device INTERFACE hip::host)
foreach(_hip_flag "SHELL:-x hip" ${_hip_targets})
  target_compile_options(hip::device INTERFACE "$<$<COMPILE_LANGUAGE:CXX>:${_hip_flag}>")
endforeach()
foreach(_hip_flag --hip-link ${_hip_targets})
  target_link_options(hip::device INTERFACE "$<$<LINK_LANGUAGE:CXX>:${_hip_flag}>")
endforeach()

# Host code that converts _Float16 or __bf16 calls functions that an older libgcc lacks.
file(GLOB _hip_builtins "${HIP_PACKAGE_PREFIX_DIR}/llvm/lib/clang/*/lib/linux/libclang_rt.builtins-x86_64.a")
target_link_libraries(hip::host INTERFACE ${_hip_builtins})
