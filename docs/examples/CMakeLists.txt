# Each example checks its own result, so running it is its test.
foreach(example commands derivatives inner_optimisation jacobian_regularisation new_energy tutorial using_models)
  add_executable(example-${example} ${example}.cpp)
  target_link_libraries(example-${example} PRIVATE lehr::lehr)
  target_compile_options(example-${example} PRIVATE -O0)
  add_test(NAME examples/${example} COMMAND example-${example})
endforeach()

# The tests build this as a project of its own. It is named here for clang-tidy.
add_executable(train-experts EXCLUDE_FROM_ALL outside/train_experts.cpp)
target_link_libraries(train-experts PRIVATE lehr::lehr)
