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
  using Predicate = bool (*)(std::span<const Tensor>);

  Replayer(Function function, const CompileOptions& options);
  ~Replayer();

  // Hands the results to `receive` rather than returning them, which would allocate. Runs nothing and returns
  // false if `is_followed` holds for anything that the function reads: an argument, a variable or a capture.
  bool call(std::span<const Tensor> arguments, Predicate is_followed, const Receiver& receive);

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
