# Compiles and runs each ```cpp block of the README and the manual.
# - A block that starts with "// examples/NAME" must be a literal quotation from that file.
# - Any other is the body of a test. Its #include lines move to the top, and `assert` is a check.
file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/docs/*.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${pages})

set(includes "")
set(cases "")
foreach(page IN LISTS pages)
  cmake_path(GET page FILENAME name)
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
    string(APPEND cases "TEST_CASE(\"${name}, block ${number}\", \"[docs]\") {\n"
      "using namespace monro;\n${code}}\n")
  endwhile()
endforeach()

set(generated ${CMAKE_CURRENT_BINARY_DIR}/doc_snippets.cpp)
file(WRITE ${generated}.new "#include <monro/monro.hpp>\n#include <support/catch.hpp>\n"
  "#include <support/files.hpp>\n${includes}"
  "#define DOC_CHECK(...) CHECK(static_cast<bool>(__VA_ARGS__))\n${cases}")
file(COPY_FILE ${generated}.new ${generated} ONLY_IF_DIFFERENT)
target_sources(monro_tests PRIVATE ${generated})
# Both fit lattices, which is the dearest thing to compile.
set_source_files_properties(${generated} PROPERTIES UNITY_GROUP methods)
