# Checks that cannot live in monro_tests: they replace the allocator, must fail to compile, or are
# projects of their own.

if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  add_executable(monro_allocation_test allocation.cpp)
  target_link_libraries(monro_allocation_test PRIVATE monro_program monro_test_main)
  target_link_options(monro_allocation_test PRIVATE LINKER:--wrap=malloc LINKER:--wrap=_Znwm)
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
