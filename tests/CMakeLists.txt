monro_header_library(Catch2 Catch2::Catch2 2.13
  https://github.com/catchorg/Catch2.git v2.13.10 single_include)

add_library(monro_test_main OBJECT support/main.cpp)
target_compile_features(monro_test_main PUBLIC cxx_std_20)
target_include_directories(monro_test_main PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(monro_test_main PUBLIC Catch2::Catch2)
target_compile_options(monro_test_main PRIVATE $<$<CXX_COMPILER_ID:GNU,Clang>:-O0>)

add_executable(monro_tests)
monro_add_folders(monro_tests support standalone fuzz)
target_link_libraries(monro_tests PRIVATE monro_example_support monro_test_main)
target_compile_definitions(monro_tests PRIVATE
  MONRO_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
  MONRO_EXAMPLES_DIR="${PROJECT_BINARY_DIR}/examples")

# The tests take far longer to optimise fully than to run. The programs that they run are built as
# users build them.
set(monro_test_options $<$<AND:$<CXX_COMPILER_ID:GNU,Clang>,$<CONFIG:Release>>:-O1>)
target_compile_options(monro_tests PRIVATE ${monro_test_options})
if(NOT MONRO_PRECOMPILE)
  target_precompile_headers(monro_tests PRIVATE <Eigen/Core> <nlohmann/json.hpp> support/catch.hpp)
endif()

add_custom_target(monro_all_tests)
add_dependencies(monro_all_tests monro_tests monro_examples)

if(NOT MONRO_FOLDERS OR "docs" IN_LIST MONRO_FOLDERS)
  include(docs/snippets.cmake)
endif()

# One ctest for each folder, run by its tag. Tests on real data have the tag [data] instead, and
# show as skipped where there is none.
file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*.cpp)
list(TRANSFORM sources REPLACE "/.*" "" OUTPUT_VARIABLE folders)
list(APPEND folders docs data)
list(REMOVE_DUPLICATES folders)
if(MONRO_FOLDERS)
  set(folders ${MONRO_FOLDERS})
endif()
list(REMOVE_ITEM folders support standalone fuzz)
set(MONRO_TEST_FILTER "" CACHE STRING "Narrows the tests that ctest runs, e.g. ~[long]")
set(untagged "")
foreach(folder IN LISTS folders)
  add_test(NAME ${folder} COMMAND monro_tests [${folder}]${MONRO_TEST_FILTER} --warn NoAssertions)
  set_tests_properties(${folder} PROPERTIES FAIL_REGULAR_EXPRESSION "No test cases matched")
  string(APPEND untagged "~[${folder}]")
endforeach()
if("data" IN_LIST folders)
  # The longest starts first.
  set_tests_properties(data PROPERTIES SKIP_REGULAR_EXPRESSION "SKIPPED: no data folder" COST 100)
endif()
add_test(NAME every_test_has_a_folder_tag COMMAND monro_tests ${untagged})
set_tests_properties(every_test_has_a_folder_tag PROPERTIES
  PASS_REGULAR_EXPRESSION "No test cases matched")

if(NOT MONRO_FOLDERS OR "standalone" IN_LIST MONRO_FOLDERS)
  add_subdirectory(standalone)
endif()

# For tests/fuzz/run, which also sets the flags.
if(MONRO_FUZZ)
  foreach(name IN ITEMS checkpoint readers)
    add_executable(fuzz_${name} fuzz/${name}.cpp)
    target_link_libraries(fuzz_${name} PRIVATE monro_example_support -fsanitize=fuzzer)
  endforeach()
endif()
