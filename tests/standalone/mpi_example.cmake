# Runs examples/mpi_ranks on 1, 2 and 3 ranks. LAUNCH is the launcher up to its count of ranks.
set(size --replicas 70 --side 24 --steps 20 --paths 20000)
foreach(ranks 1 2 3)
  execute_process(COMMAND ${LAUNCH} ${ranks} ${PROGRAM} ${size}
    OUTPUT_VARIABLE output_${ranks} COMMAND_ERROR_IS_FATAL ANY)
  if(NOT output_${ranks} STREQUAL output_1 OR NOT output_1 MATCHES "coupling  0\\.2.*mean +1\\.8")
    message(FATAL_ERROR "One rank gave\n${output_1}and ${ranks} gave\n${output_${ranks}}")
  endif()
endforeach()

function(fail_second_rank cause)
  execute_process(COMMAND ${LAUNCH} 1 ${PROGRAM} ${size} : -n 1 ${PROGRAM} ${ARGN}
    RESULT_VARIABLE code ERROR_VARIABLE errors)
  if(NOT code EQUAL 2 OR NOT errors MATCHES "${cause}")
    message(FATAL_ERROR "Wanted the exit code 2 and '${cause}', and got ${code}:\n${errors}")
  endif()
endfunction()
# Inside `together`, and before it.
fail_second_rank("rank 1: an ensemble needs at least one replica" --replicas 0)
fail_second_rank("threads must be from" --threads 5000)
