find_package(TBB 2022.3 CONFIG REQUIRED)
find_package(dnnl 3.13 CONFIG REQUIRED)
find_package(hwy 1.3 CONFIG REQUIRED)

lehr_library(ops)
target_link_libraries(lehr_ops PUBLIC fmt::fmt PRIVATE TBB::tbb DNNL::dnnl hwy::hwy ${CMAKE_DL_LIBS})

add_subdirectory(cuda)
add_subdirectory(ranks/plugins)
