#pragma once

// All the tensor functions and transforms that a model is written with.

#include <lehr/autodiff/creation.h>
#include <lehr/autodiff/elementwise.h>
#include <lehr/autodiff/products.h>
#include <lehr/autodiff/random.h>
#include <lehr/autodiff/reductions.h>
#include <lehr/autodiff/shaping.h>
#include <lehr/autodiff/transforms.h>
