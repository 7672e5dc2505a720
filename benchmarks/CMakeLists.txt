find_package(benchmark QUIET CONFIG)
if(NOT benchmark_FOUND)
  monro_fetch(benchmark https://github.com/google/benchmark.git v1.8.5 source)
  set(BENCHMARK_ENABLE_TESTING OFF)
  set(BENCHMARK_ENABLE_INSTALL OFF)
  add_subdirectory(${source} google_benchmark EXCLUDE_FROM_ALL)
endif()

add_executable(monro_benchmarks)
monro_add_folders(monro_benchmarks)
target_sources(monro_benchmarks PRIVATE core/sgd.cpp)  # so that no MONRO_FOLDERS leaves it empty
# Each file is its own unit, so that one benchmark cannot change how another is inlined.
set_target_properties(monro_benchmarks PROPERTIES UNITY_BUILD OFF)
target_link_libraries(monro_benchmarks PRIVATE monro_example_support benchmark::benchmark_main)
target_compile_definitions(monro_benchmarks PRIVATE MONRO_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
