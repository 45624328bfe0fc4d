find_package(nlohmann_json 3.11 CONFIG REQUIRED)

lehr_library(benchmarks)
target_link_libraries(lehr_benchmarks PUBLIC lehr::train PRIVATE nlohmann_json::nlohmann_json)
