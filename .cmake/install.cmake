include(CMakePackageConfigHelpers)

set(monro_package_dir ${CMAKE_INSTALL_DATADIR}/cmake/monro)
configure_file(${CMAKE_CURRENT_LIST_DIR}/monroConfig.cmake.in monroConfig.cmake @ONLY)
write_basic_package_version_file(monroConfigVersion.cmake
  COMPATIBILITY SameMinorVersion ARCH_INDEPENDENT)

# The component `programs` is in examples/CMakeLists.txt.
install(DIRECTORY include/monro TYPE INCLUDE COMPONENT library)
install(TARGETS monro EXPORT monroTargets)
install(EXPORT monroTargets NAMESPACE monro:: DESTINATION ${monro_package_dir} COMPONENT library)
install(FILES ${PROJECT_BINARY_DIR}/monroConfig.cmake ${PROJECT_BINARY_DIR}/monroConfigVersion.cmake
  DESTINATION ${monro_package_dir} COMPONENT library)
install(FILES LICENSE TYPE DOC COMPONENT library)

# The headers are found from the file's own place, so that the prefix can move.
file(RELATIVE_PATH monro_headers_from_pc
  ${CMAKE_INSTALL_FULL_DATADIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(${CMAKE_CURRENT_LIST_DIR}/monro.pc.in monro.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/monro.pc DESTINATION ${CMAKE_INSTALL_DATADIR}/pkgconfig
  COMPONENT library)

if(PROJECT_IS_TOP_LEVEL)
  include(${CMAKE_CURRENT_LIST_DIR}/packages.cmake)
endif()
