find_package(doctest CONFIG REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/tests/cuda/emulator/")
add_executable(lehr-tests ${sources})
target_link_libraries(lehr-tests PRIVATE lehr::train doctest::doctest)
target_include_directories(lehr-tests PRIVATE .)
target_compile_definitions(lehr-tests PRIVATE DOCTEST_CONFIG_SUPER_FAST_ASSERTS
                                              LEHR_FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")
# Optimising the tests would only slow the build.
target_compile_options(lehr-tests PRIVATE -O0)
add_dependencies(lehr-tests programs)

# One test for each file, named like it. A file whose tests cannot run here says so: see skip() in testing.h.
function(add_file_test name source)
  add_test(NAME ${name} COMMAND lehr-tests --source-file=*/tests/${source} --no-intro)
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 FAIL_REGULAR_EXPRESSION "test cases: +0 ")
  if(TARGET lehr-mpi)
    set_tests_properties(${name} PROPERTIES ENVIRONMENT_MODIFICATION LEHR_MPIRUN=set:${MPIEXEC_EXECUTABLE})
  endif()
endfunction()

file(GLOB_RECURSE test_files RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.cpp)
list(FILTER test_files EXCLUDE REGEX "^cuda/")
add_subdirectory(cuda)
foreach(source ${test_files})
  string(REGEX REPLACE "_test\\.cpp$" "" name ${source})
  add_file_test(${name} ${source})
  # Vector code is tested on the narrower instruction sets as well.
  if(name MATCHES "^ops/(op_table|special_values|winograd|random_graphs)$")
    foreach(isa avx2 baseline)
      add_file_test(${name}:${isa} ${source})
      set_tests_properties(${name}:${isa} PROPERTIES ENVIRONMENT LEHR_CPU_ISA=${isa})
    endforeach()
  endif()
endforeach()

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_CXX_FLAGS_RELEASE MATCHES sanitize)
  add_test(NAME install COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/install/run ${PROJECT_BINARY_DIR})
endif()

# It needs the Python that `./run test` installs.
add_test(NAME docs/samples COMMAND sh -c [=[test -x "$0" || exit 77; exec "$0" "$1"]=]
                                   ${PROJECT_SOURCE_DIR}/.env/python/bin/python ${CMAKE_CURRENT_SOURCE_DIR}/docs/samples_test.py)
set_tests_properties(docs/samples PROPERTIES SKIP_RETURN_CODE 77 ENVIRONMENT HAS_MPI=$<TARGET_NAME_IF_EXISTS:lehr-mpi>
                     ENVIRONMENT_MODIFICATION PATH=path_list_prepend:${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
