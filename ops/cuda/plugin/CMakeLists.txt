find_package(CUDAToolkit 13 QUIET)
if(CUDAToolkit_FOUND)
  find_path(CUDNN_INCLUDE_DIR cudnn.h HINTS ${CUDAToolkit_INCLUDE_DIRS})
  find_library(CUDNN_LIBRARY NAMES cudnn libcudnn.so.9 HINTS ${CUDAToolkit_LIBRARY_DIR})
endif()
if(NOT (TARGET CUDA::nvrtc AND TARGET CUDA::cublas AND CUDNN_INCLUDE_DIR AND CUDNN_LIBRARY))
  message(STATUS "No CUDA 13 toolkit with cuDNN 9: building without the CUDA plugin")
  return()
endif()

# All but the compiler, so that the tests can link the same objects to an emulated GPU.
add_library(lehr_cuda_objects OBJECT cublas.cpp cudnn.cpp plugin.cpp uploader.cpp ../../error.cpp ../../shape.cpp)
target_include_directories(lehr_cuda_objects PUBLIC ${LEHR_INCLUDE_DIR})
# A distribution's cuDNN sits among the system's headers, which must not hide the compiler's own.
target_compile_options(lehr_cuda_objects PUBLIC -idirafter${CUDNN_INCLUDE_DIR} -fvisibility=hidden)
target_link_libraries(lehr_cuda_objects PUBLIC fmt::fmt CUDA::toolkit ${CUDNN_LIBRARY})
target_link_options(lehr_cuda_objects INTERFACE LINKER:--allow-shlib-undefined)

lehr_plugin(cuda compiler.cpp)
target_link_libraries(lehr-cuda PRIVATE lehr_cuda_objects CUDA::cudart CUDA::cublas CUDA::nvrtc)
