#pragma once

#include <lehr/ops/compile/program.h>
#include <lehr/ops/cuda/gpu.h>

namespace lehr::cuda {

// Fuses a graph and makes its kernels. The program replays as one CUDA graph once it has seen the same
// addresses twice.
std::unique_ptr<Program> make_program(Gpu& gpu, Graph graph, const CompileOptions& options);

}  // namespace lehr::cuda
