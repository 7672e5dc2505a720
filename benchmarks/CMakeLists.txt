find_package(benchmark QUIET CONFIG)
if(NOT benchmark_FOUND)
  monro_fetch(benchmark https://github.com/google/benchmark.git v1.8.5 source)
  set(BENCHMARK_ENABLE_TESTING OFF)
  set(BENCHMARK_ENABLE_INSTALL OFF)
  add_subdirectory(${source} google_benchmark EXCLUDE_FROM_ALL)
endif()

add_executable(monro_benchmarks support/main.cpp)
monro_add_folders(monro_benchmarks support peers)
# Each file is its own unit, so that one benchmark cannot change how another is inlined.
set_target_properties(monro_benchmarks PROPERTIES UNITY_BUILD OFF)
target_link_libraries(monro_benchmarks PRIVATE monro_example_support benchmark::benchmark)
target_compile_definitions(monro_benchmarks PRIVATE MONRO_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
  MONRO_EXAMPLES_DIR="${PROJECT_BINARY_DIR}/examples")
if(NOT MONRO_FOLDERS OR "programs" IN_LIST MONRO_FOLDERS)
  add_dependencies(monro_benchmarks monro_programs)
endif()

# How a user compiles: with what monro::monro brings, and none of this project's own flags.
set(flags ${CMAKE_CURRENT_BINARY_DIR}/user_flags.txt)
file(GENERATE OUTPUT ${flags} CONTENT
  "-std=c++20 -O3 -march=native -DNDEBUG ${OpenMP_CXX_FLAGS}
-I\"$<JOIN:$<TARGET_PROPERTY:monro,INTERFACE_INCLUDE_DIRECTORIES>,\" -I\">\"\n")
set_source_files_properties(compile/times.cpp PROPERTIES
  COMPILE_DEFINITIONS "MONRO_COMPILE=\"'${CMAKE_CXX_COMPILER}' '@${flags}'\"")

# Other libraries on the same workloads, if they are installed. They are never fetched.
function(monro_add_peer name header library)
  find_path(${name}_INCLUDE_DIR ${header})
  find_library(${name}_LIBRARY ${library})
  if(${name}_INCLUDE_DIR AND ${name}_LIBRARY)
    target_sources(monro_benchmarks PRIVATE peers/${name}.cpp)
    target_link_libraries(monro_benchmarks PRIVATE ${${name}_LIBRARY})
    # Searched last, so that its prefix supplies no other library.
    set_source_files_properties(peers/${name}.cpp PROPERTIES
      COMPILE_OPTIONS -idirafter${${name}_INCLUDE_DIR})
  endif()
endfunction()
if(NOT MONRO_FOLDERS OR "peers" IN_LIST MONRO_FOLDERS)
  monro_add_peer(quantlib ql/stochasticprocess.hpp QuantLib)
  monro_add_peer(ensmallen ensmallen.hpp armadillo)
endif()
