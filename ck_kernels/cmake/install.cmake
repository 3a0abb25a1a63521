# ROCm keeps libraries in lib on every distribution, also where the system uses lib64.
set(CMAKE_INSTALL_LIBDIR lib CACHE STRING "Library directory, relative to the prefix")
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/ck_kernels")

install(TARGETS ck_kernels EXPORT ck_kernels-targets
  ARCHIVE DESTINATION "${CMAKE_INSTALL_LIBDIR}" COMPONENT runtime
  INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")

install(DIRECTORY "${PROJECT_SOURCE_DIR}/include/" "${generated_include_dir}/"
  DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}" COMPONENT devel
  FILES_MATCHING PATTERN "*.hpp" PATTERN "*.h")
if(CK_KERNELS_EMULATOR)
  install(FILES emulator/emulator.hpp DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/ck_kernels" COMPONENT devel)
endif()

configure_package_config_file(cmake/ck_kernels-config.cmake.in ck_kernels-config.cmake
  INSTALL_DESTINATION "${package_dir}")
write_basic_package_version_file(ck_kernels-config-version.cmake COMPATIBILITY SameMajorVersion)

install(EXPORT ck_kernels-targets NAMESPACE ck_kernels:: DESTINATION "${package_dir}" COMPONENT devel)
install(FILES
  "${PROJECT_BINARY_DIR}/ck_kernels-config.cmake"
  "${PROJECT_BINARY_DIR}/ck_kernels-config-version.cmake"
  DESTINATION "${package_dir}" COMPONENT devel)

if(TARGET ck_profiler)
  install(TARGETS ck_profiler RUNTIME DESTINATION "${CMAKE_INSTALL_BINDIR}" COMPONENT profiler)
endif()
