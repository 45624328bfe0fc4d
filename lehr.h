#pragma once

#include <lehr/autodiff/checks/gradcheck.h>
#include <lehr/autodiff/compile.h>
#include <lehr/autodiff/functions.h>
#include <lehr/models/files/model_file.h>
#include <lehr/models/inference/denoise.h>
#include <lehr/models/inference/langevin.h>
#include <lehr/models/layers/head.h>
#include <lehr/models/layers/residual.h>
#include <lehr/train/cli/command_line.h>
#include <lehr/train/data/npy.h>
#include <lehr/train/data/pictures.h>
#include <lehr/train/optim/schedule.h>
#include <lehr/train/run/trainer.h>
