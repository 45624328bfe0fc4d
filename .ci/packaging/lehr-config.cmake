if(TARGET lehr::lehr)
  return()
endif()

get_filename_component(_lehr_home ${CMAKE_CURRENT_LIST_DIR}/../../.. ABSOLUTE)
# The C++ library is named too, since the user's compiler may be older than lehr's.
file(GLOB _lehr_needs ${_lehr_home}/lib/lehr/libfmt.so.* ${_lehr_home}/lib/lehr/libstdc++.so.6)

add_library(lehr::lehr SHARED IMPORTED)
set_target_properties(
  lehr::lehr
  PROPERTIES IMPORTED_LOCATION ${_lehr_home}/lib/liblehr.so
             INTERFACE_INCLUDE_DIRECTORIES "${_lehr_home}/include;${_lehr_home}/include/lehr/bundled"
             INTERFACE_LINK_LIBRARIES "${_lehr_needs}"
             INTERFACE_COMPILE_FEATURES cxx_std_20)
