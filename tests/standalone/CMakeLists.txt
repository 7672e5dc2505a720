# Checks that cannot live in monro_tests: they replace the allocator, must fail to compile, or are
# projects of their own.

if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  add_executable(monro_allocation_test allocation.cpp)
  target_link_libraries(monro_allocation_test PRIVATE monro_program monro_test_main)
  target_compile_options(monro_allocation_test PRIVATE ${monro_test_options})
  target_link_options(monro_allocation_test PRIVATE LINKER:--wrap=malloc LINKER:--wrap=_Znwm)
  add_dependencies(monro_all_tests monro_allocation_test)
  add_test(NAME allocation COMMAND monro_allocation_test)
endif()

file(STRINGS misuse.cpp cases REGEX "^#(el)?if defined")
foreach(case IN LISTS cases)
  string(REGEX MATCH "defined\\(([A-Z_]+)\\) +// (.*)" matched "${case}")
  add_test(NAME refuses_${CMAKE_MATCH_1} COMMAND ${CMAKE_COMMAND}
    -DCOMPILER=${CMAKE_CXX_COMPILER} -DROOT=${PROJECT_SOURCE_DIR} -DFLAG=-D${CMAKE_MATCH_1}
    "-DEXPECTED=${CMAKE_MATCH_2}" -P ${CMAKE_CURRENT_SOURCE_DIR}/must_not_compile.cmake)
endforeach()
add_test(NAME refuses_FAST_MATH COMMAND ${CMAKE_COMMAND}
  -DCOMPILER=${CMAKE_CXX_COMPILER} -DROOT=${PROJECT_SOURCE_DIR} -DFLAG=-ffast-math
  "-DEXPECTED=needs IEEE arithmetic" -P ${CMAKE_CURRENT_SOURCE_DIR}/must_not_compile.cmake)
add_test(NAME accepts_the_same_program_without_a_fault COMMAND ${CMAKE_CXX_COMPILER}
  -std=c++20 -fsyntax-only -I${PROJECT_SOURCE_DIR}/include ${CMAKE_CURRENT_SOURCE_DIR}/misuse.cpp)

foreach(way IN ITEMS find_package add_subdirectory FetchContent)
  add_test(NAME consumer_${way} COMMAND ${CMAKE_CTEST_COMMAND}
    --build-and-test ${CMAKE_CURRENT_SOURCE_DIR}/consumer ${CMAKE_CURRENT_BINARY_DIR}/${way}
    --build-generator ${CMAKE_GENERATOR}
    --build-options -DWAY=${way} -DROOT=${PROJECT_SOURCE_DIR}
      -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER}
      "-DCMAKE_PREFIX_PATH=${CMAKE_CURRENT_BINARY_DIR}/prefix;${CMAKE_PREFIX_PATH}"
    --test-command consumer)
endforeach()
add_test(NAME consumer_install COMMAND ${CMAKE_COMMAND}
  --install ${PROJECT_BINARY_DIR} --prefix ${CMAKE_CURRENT_BINARY_DIR}/prefix)
set_tests_properties(consumer_install PROPERTIES FIXTURES_SETUP installed)
set_tests_properties(consumer_find_package PROPERTIES FIXTURES_REQUIRED installed)
if(NOT Eigen3_FOUND OR NOT xsimd_FOUND OR NOT MONRO_INSTALL)
  # An installed monro needs installed dependencies.
  set_tests_properties(consumer_install consumer_find_package PROPERTIES DISABLED TRUE)
endif()
