# enable_language(HIP) reads this, and links every HIP target against the one that it names.
get_filename_component(_hip_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
set(_CMAKE_HIP_DEVICE_RUNTIME_TARGET hip-lang::device)
# Lets a program run in its build tree. Installing takes the folder out again.
list(APPEND CMAKE_BUILD_RPATH "${_hip_prefix}/lib")

if(NOT TARGET hip-lang::device)
  add_library(hip-lang::device SHARED IMPORTED)
  set_target_properties(hip-lang::device PROPERTIES
    IMPORTED_LOCATION "${_hip_prefix}/lib/libamdhip64.so"
    INTERFACE_INCLUDE_DIRECTORIES "$<$<COMPILE_LANGUAGE:HIP>:${_hip_prefix}/include>"
    INTERFACE_LINK_OPTIONS "$<$<LINK_LANGUAGE:HIP>:--hip-link;--rtlib=compiler-rt;--unwindlib=libgcc>")
endif()
