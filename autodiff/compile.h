#pragma once

#include <lehr/autodiff/tape.h>
#include <lehr/ops/compile/replay.h>

#include <type_traits>

namespace lehr {

template <class Signature>
class Compiled;

// A function of tensors (or of one Tensors) that returns a Tensor, Tensors or nothing. See `compile`.
template <class Result, class... Args>
class Compiled<std::function<Result(Args...)>> {
 public:
  Compiled(std::function<Result(Args...)> function, const CompileOptions& options)
      : function_(std::move(function)),
        replayer_(std::make_shared<Replayer>(
            [f = function_](std::span<const Tensor> arguments) {
              return trace(f, arguments, std::index_sequence_for<Args...>());
            },
            options)) {}

  Result operator()(const std::remove_cvref_t<Args>&... arguments) const {
    // An enclosing trace or tape has to see every op.
    if (is_tracing() || Tape::any_recording()) return function_(arguments...);
    if constexpr (kTakesList) {
      return replay(arguments...);
    } else {
      return replay(std::array<Tensor, sizeof...(Args)>{arguments...});
    }
  }

  // Of the program last called.
  ProgramStats stats() const { return replayer_->stats(); }

 private:
  static constexpr bool kTakesList = (std::is_same_v<std::remove_cvref_t<Args>, Tensors> || ...);

  template <size_t... kPosition>
  static Tensors trace(const std::function<Result(Args...)>& f,
                       [[maybe_unused]] std::span<const Tensor> arguments,
                       std::index_sequence<kPosition...>) {
    const auto call = [&] {
      if constexpr (kTakesList) {
        return f(Tensors(arguments.begin(), arguments.end()));
      } else {
        return f(arguments[kPosition]...);
      }
    };
    if constexpr (std::is_void_v<Result>) {
      call();
      return {};
    } else {
      return Tensors{call()};
    }
  }

  Result replay(std::span<const Tensor> arguments) const {
    if constexpr (std::is_void_v<Result>) {
      replayer_->call(arguments, [](std::span<const Tensor>) {});
    } else {
      Result result;
      replayer_->call(arguments, [&](std::span<const Tensor> results) {
        if constexpr (std::is_same_v<Result, Tensor>) {
          result = results[0];
        } else {
          result.assign(results.begin(), results.end());
        }
      });
      return result;
    }
  }

  std::function<Result(Args...)> function_;
  std::shared_ptr<Replayer> replayer_;
};

template <class Signature>
using CompiledFunction = Compiled<std::function<Signature>>;

// Traces `f` on its first call with each set of shapes, optimises the trace, and from then on replays it.
// Arguments and Variables are read afresh on every call. Anything else that `f` captures, numbers and tensors
// alike, is fixed when it is traced.
template <class F>
auto compile(F f, const CompileOptions& options = {}) {
  std::function function(std::move(f));
  return Compiled<decltype(function)>(std::move(function), options);
}

}  // namespace lehr
