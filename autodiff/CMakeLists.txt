lehr_library(autodiff)
target_link_libraries(lehr_autodiff PUBLIC lehr::ops)
