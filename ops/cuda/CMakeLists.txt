# The prelude is compiled in as text, with the headers that it names pasted into it.
file(READ prelude.cuh prelude)
string(REGEX MATCHALL "ops/scalar/[a-z-]+\\.h" headers "${prelude}")
foreach(header ${headers})
  file(READ ${PROJECT_SOURCE_DIR}/${header} text)
  string(REPLACE "#pragma once" "" text "${text}")
  string(REPLACE "#include <lehr/${header}>" "${text}" prelude "${prelude}")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${header})
endforeach()
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS prelude.cuh)
file(CONFIGURE OUTPUT generated/cuda_prelude.inc CONTENT "R\"cuda(@prelude@)cuda\"\n" @ONLY)
target_include_directories(lehr_ops PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)

# The plugin is a library of its own.
get_target_property(sources lehr_ops SOURCES)
list(FILTER sources EXCLUDE REGEX "/ops/cuda/plugin/")
set_target_properties(lehr_ops PROPERTIES SOURCES "${sources}")
add_subdirectory(plugin)
