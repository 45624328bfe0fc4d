cmake_minimum_required(VERSION 3.25)
project(experts LANGUAGES CXX)

if(LEHR_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(lehr GIT_REPOSITORY ${LEHR_GIT_URL} GIT_TAG main)
  FetchContent_MakeAvailable(lehr)
else()
  find_package(lehr 0.2 REQUIRED)
endif()

add_executable(train-experts train_experts.cpp)
target_link_libraries(train-experts PRIVATE lehr::lehr)
