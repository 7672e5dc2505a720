# A user's project, which gets monro from FROM in one of four ways.
cmake_minimum_required(VERSION 3.21)
project(consumer CXX)

set(library monro::monro)
if(WAY STREQUAL "find_package")
  find_package(monro ${VERSION} EXACT REQUIRED PATHS ${FROM} NO_DEFAULT_PATH)
elseif(WAY STREQUAL "pkg_config")
  list(PREPEND CMAKE_PREFIX_PATH ${FROM})
  find_package(PkgConfig REQUIRED)
  pkg_check_modules(monro REQUIRED IMPORTED_TARGET monro=${VERSION})
  # The language standard and the threads are then the user's to choose.
  set(CMAKE_CXX_STANDARD 20)
  find_package(OpenMP QUIET)
  set(library PkgConfig::monro $<TARGET_NAME_IF_EXISTS:OpenMP::OpenMP_CXX>)
elseif(WAY STREQUAL "add_subdirectory")
  add_subdirectory(${FROM} monro)
else()
  include(FetchContent)
  FetchContent_Declare(monro GIT_REPOSITORY ${FROM} GIT_TAG v${VERSION})
  FetchContent_MakeAvailable(monro)
endif()

if(TARGET monro_tests OR TARGET fit_lattice OR CMAKE_BUILD_TYPE OR CPACK_GENERATOR)
  message(FATAL_ERROR "monro changed the project that uses it")
endif()

add_executable(consumer main.cpp second_unit.cpp)
target_link_libraries(consumer PRIVATE ${library})
