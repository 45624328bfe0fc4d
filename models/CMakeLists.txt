find_package(Eigen3 CONFIG REQUIRED)
find_package(nlohmann_json 3.11 CONFIG REQUIRED)
find_package(ZLIB REQUIRED)

lehr_library(models)
target_link_libraries(lehr_models PUBLIC lehr::autodiff PRIVATE Eigen3::Eigen nlohmann_json::nlohmann_json ZLIB::ZLIB)

file(GLOB shipped CONFIGURE_DEPENDS pretrained/*)
foreach(file ${shipped})
  cmake_path(GET file FILENAME name)
  configure_file(${file} ${PROJECT_BINARY_DIR}/share/lehr/models/${name} COPYONLY)
endforeach()
