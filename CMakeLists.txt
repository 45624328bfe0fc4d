cmake_minimum_required(VERSION 3.25)
project(lehr VERSION 0.4.0 DESCRIPTION "Autodiff and energy-based models" LANGUAGES CXX)

option(LEHR_BUILD_TESTS "Build the tests and the examples" ${PROJECT_IS_TOP_LEVEL})
option(LEHR_WARNINGS_AS_ERRORS "Fail on compiler warnings" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_COMPILE_WARNING_AS_ERROR ${LEHR_WARNINGS_AS_ERRORS})
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers)
# Inside a project that has chosen no build type, lehr is still optimised.
add_compile_options("$<$<CONFIG:>:-O3;-DNDEBUG>")

find_package(fmt 11 CONFIG REQUIRED)

# Headers sit beside their sources, and links give them the prefix <lehr/…>.
set(LEHR_INCLUDE_DIR ${PROJECT_BINARY_DIR}/include)
file(MAKE_DIRECTORY ${LEHR_INCLUDE_DIR}/lehr)
foreach(entry ops autodiff models train benchmarks lehr.h)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${entry} ${LEHR_INCLUDE_DIR}/lehr/${entry} SYMBOLIC)
endforeach()

# A library of every source under the current folder, except those of programs and plugins.
function(lehr_library name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  list(FILTER sources EXCLUDE REGEX "/(programs|plugins?|results)/[^/]+$")
  add_library(lehr_${name} STATIC ${sources})
  add_library(lehr::${name} ALIAS lehr_${name})
  target_include_directories(lehr_${name} PUBLIC $<BUILD_INTERFACE:${LEHR_INCLUDE_DIR}>)
  target_compile_features(lehr_${name} PUBLIC cxx_std_20)
endfunction()

# A library that lehr loads only when it is needed, from lib/ beside bin/.
function(lehr_plugin name)
  add_library(lehr-${name} MODULE ${ARGN})
  target_include_directories(lehr-${name} PRIVATE ${LEHR_INCLUDE_DIR})
  add_dependencies(lehr_ops lehr-${name})
  set_property(GLOBAL APPEND PROPERTY LEHR_PLUGINS lehr-${name})
endfunction()

add_subdirectory(ops)
add_subdirectory(autodiff)
add_subdirectory(models)
add_subdirectory(train)
add_subdirectory(benchmarks)

# What other projects link: the four libraries as one, which finds the plugins and bundled files from its own place.
add_library(lehr_shared SHARED)
add_library(lehr::lehr ALIAS lehr_shared)
foreach(name ops autodiff models train)
  target_sources(lehr_shared PRIVATE $<TARGET_OBJECTS:lehr_${name}>)
endforeach()
set_target_properties(lehr_shared PROPERTIES OUTPUT_NAME lehr)
target_link_libraries(lehr_shared PUBLIC fmt::fmt PRIVATE lehr::train)
target_link_options(lehr_shared PRIVATE LINKER:-Bsymbolic-functions)
target_include_directories(lehr_shared PUBLIC ${LEHR_INCLUDE_DIR})
target_compile_features(lehr_shared PUBLIC cxx_std_20)

if(PROJECT_IS_TOP_LEVEL)
  include(.ci/packaging/install.cmake)
endif()

if(LEHR_BUILD_TESTS)
  enable_testing()
  add_subdirectory(docs/examples)
  add_subdirectory(tests)
endif()
