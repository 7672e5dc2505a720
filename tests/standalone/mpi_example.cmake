# Runs examples/mpi_ranks on 1, 2 and 3 ranks. LAUNCH is the launcher up to its count of ranks.
set(size --replicas 70 --side 24 --steps 20 --paths 20000)
foreach(ranks 1 2 3)
  execute_process(COMMAND ${LAUNCH} ${ranks} ${PROGRAM} ${size}
    OUTPUT_VARIABLE output_${ranks} COMMAND_ERROR_IS_FATAL ANY)
  if(NOT output_${ranks} STREQUAL output_1 OR NOT output_1 MATCHES "coupling  0\\.2.*mean +1\\.8")
    message(FATAL_ERROR "One rank gave\n${output_1}and ${ranks} gave\n${output_${ranks}}")
  endif()
endforeach()

# Only the second rank is given a fault.
execute_process(COMMAND ${LAUNCH} 1 ${PROGRAM} ${size} : -n 1 ${PROGRAM} --replicas 0
  RESULT_VARIABLE code ERROR_VARIABLE errors)
if(NOT code EQUAL 2 OR NOT errors MATCHES "rank 1: an ensemble needs at least one replica")
  message(FATAL_ERROR "Wanted the exit code 2 and the cause, and got ${code}:\n${errors}")
endif()
