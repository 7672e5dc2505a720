# Compiles and runs each ```cpp block of the README and the manual.
# - A block that starts with "// examples/NAME" must be a literal quotation from that file.
# - Any other is the body of a test. Its #include lines move to the top, and `assert` is a check.
file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/docs/*.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${pages})

# A page compiles in the unit of the folder that already has its headers.
set(unit_of_checkpoints solve)
set(unit_of_diagnostics theory)
set(unit_of_finite_chains theory)
set(unit_of_lattice methods)
set(unit_of_likelihood methods)
set(unit_of_networks network)
set(unit_of_solver solve)
set(unit_of_tutorial solve)

foreach(page IN LISTS pages)
  cmake_path(GET page STEM name)
  set(includes "")
  set(cases "")
  file(READ ${page} rest)
  set(number 0)
  while(rest MATCHES "```cpp\n(.*)")
    string(FIND "${CMAKE_MATCH_1}" "```" end)
    string(SUBSTRING "${CMAKE_MATCH_1}" 0 ${end} code)
    string(SUBSTRING "${CMAKE_MATCH_1}" ${end} -1 rest)
    math(EXPR number "${number} + 1")
    if(code MATCHES "^// (examples/[^\n]*)\n(.*)")
      set(code "REQUIRE_THAT(test::contents(MONRO_SOURCE_DIR \"/${CMAKE_MATCH_1}\"),
        test::contains(R\"quoted(${CMAKE_MATCH_2})quoted\"));\n")
    else()
      string(REGEX MATCHALL "#include[^\n]*\n" lines "${code}")
      string(APPEND includes ${lines})
      string(REGEX REPLACE "#include[^\n]*\n" "" code "${code}")
      string(REGEX REPLACE "([ \n])assert\\(" "\\1DOC_CHECK(" code "${code}")
      if(code MATCHES "static_assert")
        string(APPEND code "SUCCEED(\"its static assertions hold\");\n")
      endif()
    endif()
    string(APPEND cases "TEST_CASE(\"${name}.md, block ${number}\", \"[docs]\") {\n"
      "using namespace monro;\n${code}}\n")
  endwhile()

  set(generated ${CMAKE_CURRENT_BINARY_DIR}/docs/${name}.cpp)
  file(WRITE ${generated}.new "#include <monro/driver.hpp>\n#include <support/catch.hpp>\n"
    "#include <support/files.hpp>\n${includes}"
    "#define DOC_CHECK(...) CHECK(static_cast<bool>(__VA_ARGS__))\n${cases}")
  file(COPY_FILE ${generated}.new ${generated} ONLY_IF_DIFFERENT)
  target_sources(monro_tests PRIVATE ${generated})
  set(unit policies)
  if(DEFINED unit_of_${name})
    set(unit ${unit_of_${name}})
  elseif(IS_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/${name})
    set(unit ${name})
  endif()
  set_source_files_properties(${generated} PROPERTIES UNITY_GROUP ${unit})
endforeach()
