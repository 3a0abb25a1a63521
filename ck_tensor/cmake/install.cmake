# ROCm keeps libraries in lib on every distribution, also where the system uses lib64.
set(CMAKE_INSTALL_LIBDIR lib CACHE STRING "Library directory, relative to the prefix")
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/ck_tensor")

install(TARGETS ck_tensor EXPORT ck_tensor-targets
  LIBRARY COMPONENT runtime NAMELINK_COMPONENT devel
  FILE_SET HEADERS COMPONENT devel
  INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
install(EXPORT ck_tensor-targets NAMESPACE ck_tensor:: DESTINATION "${package_dir}" COMPONENT devel)

set(config "${PROJECT_BINARY_DIR}/ck_tensor-config")
configure_package_config_file(cmake/ck_tensor-config.cmake.in "${config}.cmake" INSTALL_DESTINATION "${package_dir}")
write_basic_package_version_file("${config}-version.cmake" COMPATIBILITY SameMajorVersion)
install(FILES "${config}.cmake" "${config}-version.cmake" DESTINATION "${package_dir}" COMPONENT devel)
