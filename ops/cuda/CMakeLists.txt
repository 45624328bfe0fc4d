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

add_subdirectory(plugin)
