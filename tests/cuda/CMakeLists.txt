# Each file runs on the GPU, or is skipped. With the toolkit, each also runs on the emulator.
set(cache XDG_CACHE_HOME=${CMAKE_CURRENT_BINARY_DIR}/cache)
if(TARGET lehr-cuda)
  add_subdirectory(emulator)
  set(emulated ${cache} LEHR_CUDA_PLUGIN=$<TARGET_FILE:lehr-cuda-emulated>)
endif()

foreach(name op_table kernels sweep training commands ranks)
  add_file_test(cuda/${name} cuda/${name}_test.cpp)
  set_tests_properties(cuda/${name} PROPERTIES ENVIRONMENT ${cache} RESOURCE_LOCK gpu)
  if(emulated)
    add_file_test(cuda/${name}:emulated cuda/${name}_test.cpp)
    set_tests_properties(cuda/${name}:emulated PROPERTIES ENVIRONMENT "${emulated}")
  endif()
endforeach()

add_file_test(cuda/loading cuda/loading_test.cpp)

foreach(architecture 80 90)
  add_file_test(cuda/nvrtc:sm_${architecture} cuda/nvrtc_test.cpp)
  set_tests_properties(cuda/nvrtc:sm_${architecture} PROPERTIES ENVIRONMENT "${emulated};LEHR_TEST_SM=${architecture}")
endforeach()
