monro_header_library(CLI11 CLI11::CLI11 2.1 https://github.com/CLIUtils/CLI11.git v2.4.2 include)
monro_header_library(FastFloat FastFloat::fast_float 3.4
  https://github.com/fastfloat/fast_float.git v6.1.6 include)
find_package(ZLIB REQUIRED)

find_path(LIBCSV_INCLUDE_DIR csv.h)
find_library(LIBCSV_LIBRARY csv)
if(NOT LIBCSV_INCLUDE_DIR OR NOT LIBCSV_LIBRARY)
  message(FATAL_ERROR "The examples need libcsv (Debian: libcsv-dev). The library does not: pass "
    "-DMONRO_EXAMPLES=OFF -DMONRO_TESTS=OFF -DMONRO_BENCHMARKS=OFF to configure it alone.")
endif()
add_library(libcsv INTERFACE IMPORTED)
target_link_libraries(libcsv INTERFACE ${LIBCSV_LIBRARY})
target_include_directories(libcsv SYSTEM INTERFACE ${LIBCSV_INCLUDE_DIR})

file(GLOB support CONFIGURE_DEPENDS support/*.cpp)
add_library(monro_example_support STATIC ${support})
target_include_directories(monro_example_support PUBLIC . programs)
target_link_libraries(monro_example_support
  PUBLIC monro_program nlohmann_json::nlohmann_json cereal::cereal
  PRIVATE CLI11::CLI11 FastFloat::fast_float libcsv ZLIB::ZLIB)
# Arguments and reports take no time to run and long to optimise.
set_source_files_properties(support/program.cpp support/fit_report.cpp PROPERTIES
  COMPILE_OPTIONS $<$<CXX_COMPILER_ID:GNU,Clang>:-O0>)

add_custom_target(monro_examples)
add_custom_target(monro_programs)
set(installed "")
file(GLOB programs CONFIGURE_DEPENDS *.cpp programs/*.cpp)
if(NOT MPI_CXX_FOUND)
  list(FILTER programs EXCLUDE REGEX "/mpi_[^/]*$")
endif()
foreach(source IN LISTS programs)
  cmake_path(GET source STEM name)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE monro_example_support)
  monro_use_precompiled(${name})
  add_dependencies(monro_examples ${name})
  if(source MATCHES "/programs/[^/]*$")
    add_dependencies(monro_programs ${name})
    list(APPEND installed ${name})
  endif()
endforeach()
if(MPI_CXX_FOUND)
  target_link_libraries(mpi_ranks PRIVATE MPI::MPI_CXX)
endif()

# Those that have been built are installed, so that the library needs no compiling.
if(MONRO_INSTALL AND MONRO_EXAMPLES)
  install(TARGETS ${installed} RUNTIME COMPONENT programs OPTIONAL)
  install(FILES ${PROJECT_SOURCE_DIR}/LICENSE COMPONENT programs
    DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/monro-programs)
endif()
