# Checks that cannot live in monro_tests: they replace the allocator, run on several ranks or in
# other settings, must fail to compile, or read the sources. `consume` builds a project of its own.

if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  add_executable(monro_allocation_test allocation.cpp)
  target_link_libraries(monro_allocation_test PRIVATE monro_program monro_test_main)
  target_compile_options(monro_allocation_test PRIVATE ${monro_test_options})
  target_link_options(monro_allocation_test PRIVATE LINKER:--wrap=malloc LINKER:--wrap=_Znwm)
  add_dependencies(monro_all_tests monro_allocation_test)
  add_test(NAME allocation COMMAND monro_allocation_test)
endif()

option(MONRO_MAIN_JOBS "Build the one program that .ci/matrix and the thread sanitizer run" OFF)
if(MONRO_MAIN_JOBS)
  add_executable(monro_main_jobs main_jobs.cpp ../policies/executors.cpp)
  target_link_libraries(monro_main_jobs PRIVATE monro_program monro_test_main)
  target_compile_options(monro_main_jobs PRIVATE ${monro_test_options})
  add_test(NAME main_jobs COMMAND monro_main_jobs)
endif()

if(MPI_CXX_FOUND AND MPIEXEC_EXECUTABLE)
  add_executable(monro_mpi_test mpi.cpp mpi_thread_level.cpp)
  target_link_libraries(monro_mpi_test PRIVATE monro_example_support monro_test_main MPI::MPI_CXX)
  target_compile_options(monro_mpi_test PRIVATE ${monro_test_options})
  add_dependencies(monro_all_tests monro_mpi_test)
  set(launch ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG})
  foreach(ranks 1 2 3)
    add_test(NAME mpi_on_${ranks} COMMAND ${launch} ${ranks} $<TARGET_FILE:monro_mpi_test>)
  endforeach()
  add_test(NAME mpi_leaving COMMAND ${launch} 3 $<TARGET_FILE:monro_mpi_test> leaving)
  add_test(NAME mpi_thread_level COMMAND ${launch} 1 $<TARGET_FILE:monro_mpi_test> thread_level)
  add_test(NAME mpi_example COMMAND ${CMAKE_COMMAND} "-DLAUNCH=${launch}"
    -DPROGRAM=$<TARGET_FILE:mpi_ranks> -P ${CMAKE_CURRENT_SOURCE_DIR}/mpi_example.cmake)
  # Open MPI keeps to shared memory and loopback, and accepts root and more ranks than cores.
  set(one_machine OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_oob_tcp_if_include=127.0.0.1/8
    OMPI_MCA_btl_vader_single_copy_mechanism=none OMPI_MCA_rmaps_base_oversubscribe=1
    OMPI_MCA_hwloc_base_binding_policy=none OMPI_MCA_mpi_yield_when_idle=1
    OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1)
  set_tests_properties(mpi_on_1 mpi_on_2 mpi_on_3 mpi_leaving mpi_thread_level mpi_example
    PROPERTIES ENVIRONMENT "${one_machine}" TIMEOUT 120 RESOURCE_LOCK mpi)
  # Ranks meet at every step, and beside another test each meeting can wait for a time slice.
  set_tests_properties(mpi_on_2 mpi_on_3 PROPERTIES RUN_SERIAL ON)
else()
  add_test(NAME mpi COMMAND ${CMAKE_COMMAND} -E echo "SKIPPED: MPI was not found")
  set_tests_properties(mpi PROPERTIES SKIP_REGULAR_EXPRESSION SKIPPED)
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

add_test(NAME layers COMMAND ${CMAKE_COMMAND}
  -DROOT=${PROJECT_SOURCE_DIR} -P ${CMAKE_CURRENT_SOURCE_DIR}/layers.cmake)
