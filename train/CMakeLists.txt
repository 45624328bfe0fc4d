find_package(CLI11 2.4 CONFIG REQUIRED)
find_package(indicators CONFIG REQUIRED)
find_package(PNG REQUIRED)
find_package(toml11 4 CONFIG REQUIRED)

lehr_library(train)
target_link_libraries(lehr_train PUBLIC lehr::models PRIVATE CLI11::CLI11 indicators::indicators PNG::PNG toml11::toml11)
target_compile_definitions(lehr_train PRIVATE LEHR_VERSION="${PROJECT_VERSION}")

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

add_executable(lehr cli/main.cpp)
target_link_libraries(lehr PRIVATE lehr::benchmarks)
