include(FetchContent)

# Fetches a pinned source tree without running its own CMake, and sets `folder` to it.
function(monro_fetch package repository tag folder)
  message(STATUS "monro: ${package} is not installed, fetching ${tag}")
  FetchContent_Declare(${package}
    GIT_REPOSITORY ${repository} GIT_TAG ${tag} SOURCE_SUBDIR no-cmake-here)
  FetchContent_MakeAvailable(${package})
  FetchContent_GetProperties(${package} SOURCE_DIR source)
  set(${folder} ${source} PARENT_SCOPE)
endfunction()

# Provides `target` for a header-only package: the installed one, or else a fetched one. The
# version is checked afterwards, because packages refuse a request for an older major version.
macro(monro_header_library package target minimum repository tag headers)
  if(NOT TARGET ${target})
    find_package(${package} QUIET CONFIG)
    if(NOT ${package}_FOUND)
      monro_fetch(${package} ${repository} ${tag} monro_fetched)
      add_library(${target} INTERFACE IMPORTED GLOBAL)
      target_include_directories(${target} INTERFACE ${monro_fetched}/${headers})
    elseif(${package}_VERSION VERSION_LESS ${minimum})
      message(FATAL_ERROR "monro needs ${package} ${minimum} or later and found "
        "${${package}_VERSION}. Pass -DCMAKE_DISABLE_FIND_PACKAGE_${package}=ON to fetch it.")
    endif()
  endif()
endmacro()
