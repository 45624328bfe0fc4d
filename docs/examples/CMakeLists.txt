# Each example checks its own result, so running it is its test.
foreach(example derivatives new_energy)
  add_executable(example-${example} ${example}.cpp)
  target_link_libraries(example-${example} PRIVATE lehr::train)
  add_test(NAME examples/${example} COMMAND example-${example})
endforeach()
