# The plugin's own objects, linked to host code in place of the GPU.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(lehr-cuda-emulated MODULE ${sources})
target_link_libraries(lehr-cuda-emulated PRIVATE lehr_cuda_objects ${CMAKE_DL_LIBS})
target_link_options(lehr-cuda-emulated PRIVATE LINKER:--no-undefined)
target_include_directories(lehr-cuda-emulated PRIVATE ../..)
target_compile_definitions(lehr-cuda-emulated PRIVATE LEHR_HOST_COMPILER="${CMAKE_CXX_COMPILER}"
                                                      LEHR_SHIM="${CMAKE_CURRENT_SOURCE_DIR}/shim.h")
add_dependencies(lehr-tests lehr-cuda-emulated)
