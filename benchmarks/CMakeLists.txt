find_package(nlohmann_json 3.11 CONFIG REQUIRED)

lehr_library(benchmarks)
target_link_libraries(lehr_benchmarks PUBLIC lehr::train PRIVATE nlohmann_json::nlohmann_json)

add_executable(lehr-count-modes EXCLUDE_FROM_ALL results/count_modes.cpp)
target_link_libraries(lehr-count-modes PRIVATE lehr::train)
add_custom_target(experiments DEPENDS lehr lehr-count-modes)

if(TARGET lehr-cuda AND LEHR_BUILD_TESTS)
  add_custom_target(
    gpu-pack
    COMMAND ${CMAKE_COMMAND} -DBUILD=${PROJECT_BINARY_DIR} -DSTRIP=${CMAKE_STRIP} -DCMAKE_OBJDUMP=${CMAKE_OBJDUMP}
            -P ${CMAKE_CURRENT_SOURCE_DIR}/gpu/pack.cmake
    VERBATIM)
  add_dependencies(gpu-pack lehr lehr-tests)
endif()
