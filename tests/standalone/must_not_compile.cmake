# Passes when misuse.cpp fails to compile under FLAG with a short error that contains EXPECTED.
execute_process(
  COMMAND ${COMPILER} -std=c++20 -fsyntax-only -I${ROOT}/include ${FLAG}
    ${CMAKE_CURRENT_LIST_DIR}/misuse.cpp
  RESULT_VARIABLE failed ERROR_VARIABLE output)
string(REGEX MATCHALL "\n" lines "${output}")
list(LENGTH lines length)
string(REGEX MATCHALL "error: " errors "${output}")
list(LENGTH errors errors)
if(NOT failed OR NOT output MATCHES "${EXPECTED}" OR length GREATER 45 OR errors GREATER 1)
  message(FATAL_ERROR "Wanted one error of at most 45 lines with '${EXPECTED}':\n${output}")
endif()
