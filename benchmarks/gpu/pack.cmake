# Packs the programs and every library but NVIDIA's and the C library, for a GPU host with no network.
cmake_minimum_required(VERSION 3.25)

set(pack ${BUILD}/pack/lehr-gpu)
set(archive ${BUILD}/lehr-gpu.tar.gz)
set(programs ${BUILD}/bin/lehr ${BUILD}/bin/lehr-tests)
set(plugin ${BUILD}/lib/liblehr-cuda.so)

file(GET_RUNTIME_DEPENDENCIES
     EXECUTABLES ${programs}
     MODULES ${plugin}
     RESOLVED_DEPENDENCIES_VAR libraries
     PRE_EXCLUDE_REGEXES "^lib(cudart|cublas|cudnn|nvrtc)" "^lib(c|m|dl|rt|pthread)\\.so" "^ld-linux")

file(REMOVE_RECURSE ${pack})
file(COPY ${BUILD}/share ${CMAKE_CURRENT_LIST_DIR}/check ${CMAKE_CURRENT_LIST_DIR}/../../LICENSE DESTINATION ${pack}
     PATTERN models EXCLUDE)
file(MAKE_DIRECTORY ${pack}/bin ${pack}/lib)
foreach(original ${programs} ${plugin} ${libraries})
  cmake_path(GET original FILENAME name)
  set(copy ${pack}/lib/${name})
  if(original IN_LIST programs)
    set(copy ${pack}/bin/${name})
  endif()
  execute_process(COMMAND ${STRIP} --strip-unneeded -o ${copy} ${original} COMMAND_ERROR_IS_FATAL ANY)
  # The other libraries already look beside themselves.
  if(NOT original IN_LIST libraries)
    file(RPATH_SET FILE ${copy} NEW_RPATH "$ORIGIN/../lib")
  endif()
endforeach()

execute_process(COMMAND ${CMAKE_COMMAND} -E tar czf ${archive} lehr-gpu WORKING_DIRECTORY ${BUILD}/pack
                COMMAND_ERROR_IS_FATAL ANY)
file(SIZE ${archive} bytes)
if(bytes GREATER 40000000)
  message(FATAL_ERROR "${archive} has ${bytes} bytes, which is over 40 MB")
endif()
message(STATUS "Wrote ${archive}: ${bytes} bytes. On the GPU host, unpack it and run lehr-gpu/check")
