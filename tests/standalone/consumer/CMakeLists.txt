# A user's project, which gets monro in one of three ways.
cmake_minimum_required(VERSION 3.21)
project(consumer CXX)

if(WAY STREQUAL "find_package")
  find_package(monro 0.1 REQUIRED)
elseif(WAY STREQUAL "add_subdirectory")
  add_subdirectory(${ROOT} monro)
else()
  include(FetchContent)
  FetchContent_Declare(monro SOURCE_DIR ${ROOT})
  FetchContent_MakeAvailable(monro)
endif()

if(TARGET monro_tests OR TARGET fit_lattice OR CMAKE_BUILD_TYPE)
  message(FATAL_ERROR "monro changed the project that uses it")
endif()

add_executable(consumer main.cpp second_unit.cpp)
target_link_libraries(consumer PRIVATE monro::monro)
