# What the examples, tests and benchmarks share. None of it reaches a user's project.
include(CheckCXXCompilerFlag)

set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(MONRO_FOLDERS "" CACHE STRING "Build only these folders of tests/ and benchmarks/, e.g. core;gain")

add_library(monro_program INTERFACE)
target_link_libraries(monro_program INTERFACE monro::monro)
if(CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
  file(STRINGS ${CMAKE_CURRENT_LIST_DIR}/warnings.txt monro_warnings)
  target_compile_options(monro_program INTERFACE ${monro_warnings} $<$<BOOL:${MONRO_WERROR}>:-Werror>
    # g++ drops the pragmas of math/config.hpp from a precompiled header.
    $<$<AND:$<CXX_COMPILER_ID:GNU>,$<BOOL:$<TARGET_PROPERTY:PRECOMPILE_HEADERS>>>:-Wno-init-self>)
endif()
check_cxx_compiler_flag(-march=native MONRO_HAS_MARCH_NATIVE)
if(MONRO_NATIVE AND MONRO_HAS_MARCH_NATIVE)
  target_compile_options(monro_program INTERFACE -march=native)
endif()

monro_header_library(nlohmann_json nlohmann_json::nlohmann_json 3.9
  https://github.com/nlohmann/json.git v3.11.3 include)
monro_header_library(cereal cereal::cereal 1.3 https://github.com/USCiLab/cereal.git v1.3.2 include)

if(MONRO_MPI)
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI QUIET COMPONENTS CXX)
endif()

# clang keeps the templates that it instantiates in a precompiled header, and g++ does not.
option(MONRO_PRECOMPILE "Precompile the library for clang, which can hide a missing include" OFF)
function(monro_use_precompiled target)
  if(NOT MONRO_PRECOMPILE)
    return()
  elseif(NOT TARGET monro_precompiled)
    file(CONFIGURE OUTPUT empty.cpp CONTENT "")
    add_library(monro_precompiled OBJECT ${CMAKE_CURRENT_BINARY_DIR}/empty.cpp)
    target_link_libraries(monro_precompiled PRIVATE monro_example_support)
    target_precompile_headers(monro_precompiled PRIVATE <monro/monro.hpp> <nlohmann/json.hpp>)
  endif()
  target_precompile_headers(${target} REUSE_FROM monro_precompiled)
endfunction()

# Adds the .cpp files of each folder below the current one, but for those named after the target.
# A folder compiles as one unit, which parses Eigen once: keep file-local names distinct within it.
function(monro_add_folders target)
  file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*.cpp)
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH folder)
    if(NOT folder IN_LIST ARGN AND (NOT MONRO_FOLDERS OR folder IN_LIST MONRO_FOLDERS))
      target_sources(${target} PRIVATE ${source})
      set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${folder})
    endif()
  endforeach()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  monro_use_precompiled(${target})
endfunction()
