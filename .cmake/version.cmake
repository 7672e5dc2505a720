# Sets monro_version from the version header. Run with cmake -P, it prints it.
set(monro_version_header ${CMAKE_CURRENT_LIST_DIR}/../include/monro/version.hpp)
file(STRINGS ${monro_version_header} monro_version REGEX "^#define MONRO_VERSION_")
list(TRANSFORM monro_version REPLACE "[^0-9]" "")
list(JOIN monro_version . monro_version)

if(CMAKE_SCRIPT_MODE_FILE)
  execute_process(COMMAND ${CMAKE_COMMAND} -E echo ${monro_version})
else()
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${monro_version_header})
endif()
