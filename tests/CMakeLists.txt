find_package(doctest CONFIG REQUIRED)

# Optimising the tests would only slow the build.
file(GLOB support CONFIGURE_DEPENDS support/*.cpp)
add_library(lehr_test_support OBJECT ${support})
target_link_libraries(lehr_test_support PUBLIC lehr::autodiff doctest::doctest)
target_include_directories(lehr_test_support PUBLIC .)
target_compile_definitions(lehr_test_support PUBLIC DOCTEST_CONFIG_SUPER_FAST_ASSERTS
                                                    LEHR_FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")
target_compile_options(lehr_test_support PUBLIC -O0)

# The engine's tests are a program of their own, which needs neither models/ nor train/ to be built.
file(GLOB_RECURSE engine_sources CONFIGURE_DEPENDS ops/*.cpp autodiff/*.cpp)
add_executable(lehr-engine-tests ${engine_sources})
target_link_libraries(lehr-engine-tests PRIVATE lehr_test_support)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(REMOVE_ITEM sources ${engine_sources} ${support})
list(FILTER sources EXCLUDE REGEX "/tests/cuda/emulator/")
add_executable(lehr-tests ${sources})
target_link_libraries(lehr-tests PRIVATE lehr_test_support lehr::train)
add_dependencies(lehr-tests programs)

# One test for each file, named like it. A file whose tests cannot run here says so: see skip() in testing.h.
function(add_file_test name source)
  set(program lehr-tests)
  if(${CMAKE_CURRENT_SOURCE_DIR}/${source} IN_LIST engine_sources)
    set(program lehr-engine-tests)
  endif()
  add_test(NAME ${name} COMMAND ${program} --source-file=*/tests/${source} --no-intro)
  set_tests_properties(${name} PROPERTIES LABELS ${program} SKIP_RETURN_CODE 77
                                          FAIL_REGULAR_EXPRESSION "test cases: +0 ")
  if(TARGET lehr-mpi)
    set_property(TEST ${name} PROPERTY ENVIRONMENT_MODIFICATION LEHR_MPIRUN=set:${MPIEXEC_EXECUTABLE} ${suppressions})
  endif()
endfunction()

set(suppressions "ASAN_OPTIONS=path_list_append:suppressions='${CMAKE_CURRENT_SOURCE_DIR}/support/asan.supp'")

file(GLOB_RECURSE test_files RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.cpp)
list(FILTER test_files EXCLUDE REGEX "^cuda/")
add_subdirectory(cuda)
foreach(source ${test_files})
  string(REGEX REPLACE "_test\\.cpp$" "" name ${source})
  add_file_test(${name} ${source})
  # Vector code is tested on the narrower instruction sets as well.
  if(name MATCHES "^ops/(op_table|special_values|winograd|random_graphs|sweep)$")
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
                     ENVIRONMENT_MODIFICATION "PATH=path_list_prepend:${CMAKE_RUNTIME_OUTPUT_DIRECTORY};${suppressions}")
