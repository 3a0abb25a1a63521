include(shapes.cmake)

if(TARGET ck_profiler AND NOT CK_KERNELS_EMULATOR)
  add_shape_tests(gpu ck_profiler)
endif()
if(NOT CK_KERNELS_BUILD_TESTS)
  return()
endif()

# The shipped instance sources, unchanged, compiled as plain C++ against the emulator.
add_library(ck_kernels_cpu STATIC ${instance_sources})
use_emulator(ck_kernels_cpu)
target_include_directories(ck_kernels_cpu PRIVATE ../src PUBLIC ../include "${generated_include_dir}")

add_executable(ck_profiler_cpu ${profiler_sources})
target_link_libraries(ck_profiler_cpu PRIVATE ck_kernels_cpu)
install(TARGETS ck_profiler_cpu DESTINATION libexec/ck_kernels COMPONENT tests)
add_shape_tests(cpu ck_profiler_cpu)

file(GLOB test_sources CONFIGURE_DEPENDS test_*.cpp)
foreach(source IN LISTS test_sources)
  cmake_path(GET source STEM name)
  add_executable(${name} "${source}")
  target_link_libraries(${name} PRIVATE ck_kernels_cpu)
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES LABELS quick TIMEOUT 300)
  install(TARGETS ${name} DESTINATION libexec/ck_kernels COMPONENT tests)
endforeach()
