find_package(CLI11 2.4 CONFIG REQUIRED)
find_package(Crc32c CONFIG REQUIRED)
find_package(Eigen3 CONFIG REQUIRED)
find_package(Freetype REQUIRED)
find_package(Iconv REQUIRED)
find_package(indicators CONFIG REQUIRED)
find_package(JPEG REQUIRED)
find_package(libzip CONFIG REQUIRED)
find_package(nlohmann_json 3.11 CONFIG REQUIRED)
find_package(PNG REQUIRED)
find_package(Threads REQUIRED)
find_package(toml11 4 CONFIG REQUIRED)
find_library(EXIF_LIBRARY exif REQUIRED)
find_path(EXIF_INCLUDE_DIR libexif/exif-data.h REQUIRED)
find_file(LEHR_FONT DejaVuSans.ttf PATH_SUFFIXES fonts share/fonts/truetype/dejavu REQUIRED)

lehr_library(train)
target_link_libraries(
  lehr_train
  PUBLIC lehr::models Threads::Threads
  PRIVATE CLI11::CLI11 Crc32c::crc32c Eigen3::Eigen Freetype::Freetype Iconv::Iconv indicators::indicators JPEG::JPEG
          libzip::zip nlohmann_json::nlohmann_json PNG::PNG toml11::toml11 ${EXIF_LIBRARY})
target_include_directories(lehr_train SYSTEM PRIVATE ${EXIF_INCLUDE_DIR})
target_compile_definitions(lehr_train PRIVATE LEHR_VERSION="${PROJECT_VERSION}")
set_source_files_properties(data/canvas.cpp PROPERTIES COMPILE_DEFINITIONS LEHR_FONT="${LEHR_FONT}")

# The built-in recipes are compiled in, so that every training binary has them.
file(GLOB recipes CONFIGURE_DEPENDS recipes/*.toml)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${recipes})
foreach(recipe ${recipes})
  cmake_path(GET recipe STEM name)
  file(READ ${recipe} text)
  string(APPEND recipe_table "{\"${name}\", R\"toml(${text})toml\"},\n")
endforeach()
file(CONFIGURE OUTPUT generated/builtin_recipes.inc CONTENT "${recipe_table}" @ONLY)
target_include_directories(lehr_train PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)

# Programs look for the bundled data in ../share/lehr.
file(COPY data/fashion-mnist DESTINATION ${PROJECT_BINARY_DIR}/share/lehr)

add_executable(lehr programs/lehr.cpp)
target_link_libraries(lehr PRIVATE lehr::benchmarks)
add_custom_target(programs DEPENDS lehr)
foreach(energy resnet unet convnet mlp)
  add_executable(lehr-train-${energy} programs/train_${energy}.cpp)
  target_link_libraries(lehr-train-${energy} PRIVATE lehr::train)
  add_dependencies(programs lehr-train-${energy})
endforeach()
