monro_header_library(CLI11 CLI11::CLI11 2.1 https://github.com/CLIUtils/CLI11.git v2.4.2 include)

find_path(LIBCSV_INCLUDE_DIR csv.h)
find_library(LIBCSV_LIBRARY csv)
if(LIBCSV_INCLUDE_DIR AND LIBCSV_LIBRARY)
  add_library(libcsv INTERFACE IMPORTED)
  target_link_libraries(libcsv INTERFACE ${LIBCSV_LIBRARY})
else()
  enable_language(C)
  monro_fetch(libcsv https://github.com/rgamble/libcsv.git
    b1d5212831842ee5869d99bc208a21837e4037d5 LIBCSV_INCLUDE_DIR)
  add_library(libcsv STATIC ${LIBCSV_INCLUDE_DIR}/libcsv.c)
endif()
target_include_directories(libcsv SYSTEM INTERFACE ${LIBCSV_INCLUDE_DIR})

file(GLOB support CONFIGURE_DEPENDS support/*.cpp)
add_library(monro_example_support STATIC ${support})
target_include_directories(monro_example_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(monro_example_support
  PUBLIC monro_program nlohmann_json::nlohmann_json PRIVATE CLI11::CLI11 libcsv)
target_compile_definitions(monro_example_support PUBLIC MONRO_SEPARATE_SOLVE)
# Arguments and reports take no time to run and long to optimise.
set_source_files_properties(support/program.cpp support/fit_report.cpp PROPERTIES
  COMPILE_OPTIONS $<$<CXX_COMPILER_ID:GNU,Clang>:-O0>)

add_custom_target(monro_examples)
file(GLOB programs CONFIGURE_DEPENDS *.cpp)
foreach(source IN LISTS programs)
  cmake_path(GET source STEM name)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE monro_example_support)
  add_dependencies(monro_examples ${name})
endforeach()
