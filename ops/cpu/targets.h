#pragma once

// Vector code is compiled for AVX-512, AVX2 and the baseline, and chosen when the program starts.
// Include this before any of Highway's headers.
#define HWY_DISABLED_TARGETS \
  (HWY_SSSE3 | HWY_SSE4 | HWY_AVX3_DL | HWY_AVX3_ZEN4 | HWY_AVX3_SPR | HWY_AVX10_2 | HWY_ALL_SVE | HWY_RVV)
