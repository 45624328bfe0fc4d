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
              const HideFromTapes hidden;
              return trace(f, arguments, std::index_sequence_for<Args...>());
            },
            options)) {}

  Result operator()(const std::remove_cvref_t<Args>&... arguments) const {
    const auto plain = [&] { return function_(arguments...); };
    if constexpr (kTakesList) {
      return replay_or(plain, arguments...);
    } else {
      return replay_or(plain, std::array<Tensor, sizeof...(Args)>{arguments...});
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

  // An enclosing trace has to see every op, and so does a tape that follows anything the function reads.
  Result replay_or(const auto& plain, std::span<const Tensor> arguments) const {
    const auto replay = [&](const Replayer::Receiver& receive) {
      return !is_tracing() && replayer_->call(arguments, Tape::any_would_record, receive);
    };
    if constexpr (std::is_void_v<Result>) {
      if (!replay([](std::span<const Tensor>) {})) plain();
    } else {
      Result result;
      const bool replayed = replay([&](std::span<const Tensor> results) {
        if constexpr (std::is_same_v<Result, Tensor>) {
          result = results[0];
        } else {
          result.assign(results.begin(), results.end());
        }
      });
      if (!replayed) return plain();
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
