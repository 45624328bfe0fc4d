find_package(nlohmann_json 3.11 CONFIG REQUIRED)

lehr_library(benchmarks)
target_link_libraries(lehr_benchmarks PUBLIC lehr::train PRIVATE nlohmann_json::nlohmann_json)

if(TARGET lehr-cuda AND LEHR_BUILD_TESTS)
  add_custom_target(
    gpu-pack
    COMMAND ${CMAKE_COMMAND} -DBUILD=${PROJECT_BINARY_DIR} -DSTRIP=${CMAKE_STRIP} -DCMAKE_OBJDUMP=${CMAKE_OBJDUMP}
            -P ${CMAKE_CURRENT_SOURCE_DIR}/gpu/pack.cmake
    VERBATIM)
  add_dependencies(gpu-pack lehr lehr-tests)
endif()
