#   quick          the samples, rejections, plans and the cache; f32 on awkward shapes and with every operator
#   standard       the same for every other type, in the full set
#   comprehensive  many more random cases
#   full           large random cases

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(tests_dir libexec/ck_tensor)
file(RELATIVE_PATH to_library "${CMAKE_INSTALL_PREFIX}/${tests_dir}" "${CMAKE_INSTALL_FULL_LIBDIR}")
set(CMAKE_INSTALL_RPATH "$ORIGIN/${to_library}")

function(add_program name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE ck_tensor::ck_tensor)
  install(TARGETS ${name} DESTINATION "${tests_dir}" COMPONENT tests)
endfunction()

# The installed list names each program from its own folder, so the tree can be moved.
function(add_tier_test labels program)
  string(JOIN "_" name ${program} ${ARGN})
  string(JOIN " " command "./${program}" ${ARGN})
  add_test(NAME ${name} COMMAND ${program} ${ARGN})
  set_tests_properties(${name} PROPERTIES LABELS "${labels}" TIMEOUT 600)
  set_property(DIRECTORY APPEND_STRING PROPERTY installed_tests
    "add_test(${name} ${command})\nset_tests_properties(${name} PROPERTIES LABELS \"${labels}\" TIMEOUT 600)\n")
endfunction()

function(install_test_list)
  get_property(tests DIRECTORY PROPERTY installed_tests)
  file(WRITE "${CMAKE_CURRENT_BINARY_DIR}/installed-tests.cmake" "${tests}")
  install(FILES "${CMAKE_CURRENT_BINARY_DIR}/installed-tests.cmake"
    RENAME CTestTestfile.cmake DESTINATION "${tests_dir}" COMPONENT tests)
endfunction()

if(stub)
  add_program(test_stub test_stub.c)
  add_tier_test(quick test_stub)
  install_test_list()
  return()
endif()

if(NOT ck_kernels_EMULATOR)
  set(needs_gpu ";gpu")
endif()

add_library(device_memory STATIC ../samples/device_memory.cpp)
set_source_files_properties(../samples/device_memory.cpp PROPERTIES LANGUAGE ${device_language})
set_target_properties(device_memory PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_include_directories(device_memory PUBLIC ../samples)
target_link_libraries(device_memory PRIVATE ck_kernels::ck_kernels)

file(GLOB samples CONFIGURE_DEPENDS ../samples/*.c)
foreach(source IN LISTS samples)
  cmake_path(GET source STEM name)
  add_program(sample_${name} "${source}")
  target_link_libraries(sample_${name} PRIVATE device_memory)
  add_tier_test("quick${needs_gpu}" sample_${name})
endforeach()

add_program(test_rejections test_rejections.cpp)
add_program(test_plan_cache test_plan_cache.cpp)
add_program(test_plans test_plans.cpp)
add_program(test_operations test_operations.cpp verification.cpp)
target_compile_definitions(test_rejections PRIVATE CK_TENSOR_FULL_SET=$<BOOL:${CK_TENSOR_FULL_SET}>)
target_link_libraries(test_plans PRIVATE device_memory Threads::Threads)
target_link_libraries(test_operations PRIVATE device_memory ck_kernels::ck_kernels)
add_tier_test(quick test_rejections)
add_tier_test(quick test_plan_cache)
add_tier_test("quick${needs_gpu}" test_plans)

set(types f32)
if(CK_TENSOR_FULL_SET)
  list(APPEND types f16 bf16 f64 complex_f32 complex_f64)
endif()
foreach(type IN LISTS types)
  set(tier standard)
  if(type STREQUAL f32)
    set(tier quick)
  endif()
  set(kinds contraction trinary_contraction)
  if(NOT type MATCHES complex)
    list(APPEND kinds permutation binary trinary reduction)
  endif()
  foreach(kind IN LISTS kinds)
    add_tier_test("${tier}${needs_gpu}" test_operations ${kind} ${type} awkward)
    add_tier_test("${tier}${needs_gpu}" test_operations ${kind} ${type} operators)
    # The numbers are the first seed, the count of cases, and the power of two that limits their size.
    add_tier_test("${tier}${needs_gpu}" test_operations ${kind} ${type} random 0 10 14)
    add_tier_test("comprehensive${needs_gpu}" test_operations ${kind} ${type} random 100 60 16)
    add_tier_test("full${needs_gpu}" test_operations ${kind} ${type} random 1000 3 20)
  endforeach()
endforeach()
install_test_list()
