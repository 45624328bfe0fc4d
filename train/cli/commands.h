#pragma once

// Each command makes one library call, and prints what it returns.

#include <lehr/train/apply/restoring.h>
#include <lehr/train/apply/sampling.h>
#include <lehr/train/apply/scoring.h>
#include <lehr/train/eval/evaluation.h>
#include <lehr/train/run/training.h>

namespace lehr {

void run_command(const TrainingRequest& request);
void run_command(const SamplingRequest& request);
void run_command(const EnergyRequest& request);
void run_command(const DensityRequest& request);
void run_command(const DenoisingRequest& request);
void run_command(const InpaintingRequest& request);
void run_command(const ImputingRequest& request);
void run_command(const OutlierRequest& request);
void run_command(const EvaluationRequest& request);
void run_zoo();
void run_check();

}  // namespace lehr
