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

# The headers are found from the file's own place, so that the prefix can move.
file(RELATIVE_PATH monro_headers_from_pc
  ${CMAKE_INSTALL_FULL_DATADIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(${CMAKE_CURRENT_LIST_DIR}/monro.pc.in monro.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/monro.pc DESTINATION ${CMAKE_INSTALL_DATADIR}/pkgconfig)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ DEB)
  set(CPACK_PACKAGE_FILE_NAME monro-${PROJECT_VERSION})
  set(CPACK_PACKAGE_CONTACT "The monro authors")
  set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
  set(CPACK_SOURCE_GENERATOR TGZ)
  set(CPACK_SOURCE_IGNORE_FILES "/\\.git(/|$)" "^${PROJECT_SOURCE_DIR}/(build|\\.cache)/")
  set(CPACK_VERBATIM_VARIABLES ON)
  set(CPACK_DEBIAN_PACKAGE_NAME libmonro-dev)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_ARCHITECTURE all)
  set(CPACK_DEBIAN_PACKAGE_SECTION libdevel)
  set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "A header-only C++20 library that solves E f(theta, X) = 0 when X can only be\nsimulated.")
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "libeigen3-dev (>= 3.4), libxsimd-dev (>= 8.1)")
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS libopenmpi-dev)
  include(CPack)
endif()
