include(CMakePackageConfigHelpers)

set(monro_package_dir ${CMAKE_INSTALL_DATADIR}/cmake/monro)
configure_file(${CMAKE_CURRENT_LIST_DIR}/monroConfig.cmake.in monroConfig.cmake @ONLY)
write_basic_package_version_file(monroConfigVersion.cmake
  COMPATIBILITY SameMinorVersion ARCH_INDEPENDENT)

install(DIRECTORY include/monro TYPE INCLUDE)
install(TARGETS monro EXPORT monroTargets)
install(EXPORT monroTargets NAMESPACE monro:: DESTINATION ${monro_package_dir})
install(FILES ${PROJECT_BINARY_DIR}/monroConfig.cmake ${PROJECT_BINARY_DIR}/monroConfigVersion.cmake
  DESTINATION ${monro_package_dir})
install(FILES LICENSE TYPE DOC)
