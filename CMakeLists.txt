cmake_minimum_required(VERSION 3.21)
include(.cmake/version.cmake)
project(monro VERSION ${monro_version}
  DESCRIPTION "Stochastic approximation with Markov noise" LANGUAGES CXX)

option(MONRO_OPENMP "Use as many threads as OpenMP offers, if it is available" ON)
option(MONRO_MPI "Build the MPI example and tests, if MPI is available" ON)
option(MONRO_NATIVE "Build this project's own programs with -march=native" ON)
option(MONRO_WERROR "Treat warnings in this project's own programs as errors" OFF)
option(MONRO_EXAMPLES "Build the examples" ${PROJECT_IS_TOP_LEVEL})
option(MONRO_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(MONRO_BENCHMARKS "Build the benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(MONRO_INSTALL "Add the install rules" ${PROJECT_IS_TOP_LEVEL})

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The build type" FORCE)
endif()

include(GNUInstallDirs)
include(.cmake/dependencies.cmake)

monro_header_library(Eigen3 Eigen3::Eigen 3.4 https://gitlab.com/libeigen/eigen.git 3.4.0 .)
monro_header_library(xsimd xsimd 8.1 https://github.com/xtensor-stack/xsimd.git 13.2.0 include)

add_library(monro INTERFACE)
add_library(monro::monro ALIAS monro)
target_compile_features(monro INTERFACE cxx_std_20)
target_include_directories(monro INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(monro INTERFACE Eigen3::Eigen)
# Only xsimd's headers: the target in Debian's package links to xtl, which it does not install.
get_target_property(monro_xsimd_headers xsimd INTERFACE_INCLUDE_DIRECTORIES)
target_include_directories(monro SYSTEM INTERFACE "$<BUILD_INTERFACE:${monro_xsimd_headers}>")

if(MONRO_OPENMP)
  find_package(OpenMP QUIET COMPONENTS CXX)
  if(OpenMP_CXX_FOUND)
    target_link_libraries(monro INTERFACE $<BUILD_INTERFACE:OpenMP::OpenMP_CXX>)
  endif()
endif()

if(MONRO_INSTALL)
  include(.cmake/install.cmake)
endif()
if(MONRO_EXAMPLES OR MONRO_TESTS OR MONRO_BENCHMARKS)
  include(.cmake/programs.cmake)
  add_subdirectory(examples)
endif()
if(MONRO_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(MONRO_BENCHMARKS)
  add_subdirectory(benchmarks)
endif()
