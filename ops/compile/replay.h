#pragma once

#include <lehr/ops/compile/options.h>
#include <lehr/ops/tensor.h>

#include <functional>

namespace lehr {

// Traces a function once for each set of argument specs, and replays the program. Calls from several threads
// take turns.
class Replayer {
 public:
  using Function = std::function<Tensors(std::span<const Tensor>)>;
  using Receiver = std::function<void(std::span<const Tensor>)>;

  Replayer(Function function, const CompileOptions& options);
  ~Replayer();

  // Hands the results to `receive` rather than returning them, which would allocate.
  void call(std::span<const Tensor> arguments, const Receiver& receive);

  // Of the program last called.
  ProgramStats stats() const;

 private:
  struct Programs;

  Function function_;
  CompileOptions options_;
  std::unique_ptr<Programs> programs_;
};

bool is_tracing();

}  // namespace lehr
