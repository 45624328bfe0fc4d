# An installation works wherever it is moved to, with nothing from outside it but system libraries. The plugins
# take MPI and CUDA from the library path.

set(programs lehr lehr-train-resnet lehr-train-unet lehr-train-convnet lehr-train-mlp)
get_property(plugins GLOBAL PROPERTY LEHR_PLUGINS)
add_custom_target(installed DEPENDS ${programs} lehr_shared)
set_target_properties(${programs} PROPERTIES INSTALL_RPATH "$ORIGIN/../lib/lehr")
set_target_properties(lehr_shared ${plugins} PROPERTIES INSTALL_RPATH "$ORIGIN/lehr")
# Otherwise CMake pads the search path with empty entries, which stand for the working directory.
set_target_properties(${programs} lehr_shared ${plugins} PROPERTIES BUILD_WITH_INSTALL_RPATH ON
                                                                    INSTALL_RPATH_USE_LINK_PATH ON)

install(TARGETS ${programs} lehr_shared RUNTIME_DEPENDENCY_SET needed RUNTIME DESTINATION bin LIBRARY DESTINATION lib)
if(plugins)
  install(TARGETS ${plugins} LIBRARY DESTINATION lib)
endif()
install(RUNTIME_DEPENDENCY_SET needed DESTINATION lib/lehr
        POST_EXCLUDE_REGEXES "^(/usr)?/lib(64)?/")

# The installed files must not look in the folders that the build used.
foreach(target ${programs} lehr_shared ${plugins})
  get_target_property(path ${target} INSTALL_RPATH)
  set(folder lib)
  if(target IN_LIST programs)
    set(folder bin)
  endif()
  install(CODE "file(RPATH_SET FILE \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/${folder}/$<TARGET_FILE_NAME:${target}>\"
                     NEW_RPATH \"\\${path}\")")
endforeach()

install(DIRECTORY ${PROJECT_BINARY_DIR}/share/lehr DESTINATION share)
install(DIRECTORY train/recipes DESTINATION share/lehr FILES_MATCHING PATTERN *.toml)
install(DIRECTORY docs DESTINATION share/doc/lehr)
install(FILES README.md CHANGELOG.md LICENSE DESTINATION share/doc/lehr)

install(FILES lehr.h DESTINATION include/lehr)
install(DIRECTORY ops autodiff models train DESTINATION include/lehr FILES_MATCHING PATTERN *.h
        REGEX "/(ops/(cpu|cuda|reference|scalar|ranks/plugins)|models/gaps/gaussian|pretrained|programs|fashion-mnist)(\\.h)?$" EXCLUDE)
# fmt's types cross the interface, so users must compile against this very version.
get_target_property(fmt_headers fmt::fmt INTERFACE_INCLUDE_DIRECTORIES)
install(DIRECTORY ${fmt_headers}/fmt DESTINATION include/lehr/bundled)

include(CMakePackageConfigHelpers)
write_basic_package_version_file(lehr-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${CMAKE_CURRENT_LIST_DIR}/lehr-config.cmake ${PROJECT_BINARY_DIR}/lehr-config-version.cmake
        DESTINATION lib/cmake/lehr)

set(CPACK_GENERATOR TGZ)
set(CPACK_STRIP_FILES ON)
include(CPack)
