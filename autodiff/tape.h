#pragma once

#include <lehr/ops/primitives.h>
#include <lehr/ops/tensor.h>

#include <functional>
#include <unordered_map>

namespace lehr {

struct Cotangent;
enum class Risk : std::uint8_t;

// Gives the gradient for each input, from the inputs, the output and the output's gradient.
using CustomRule =
    std::function<Tensors(const Tensors& inputs, const Tensor& output, const Tensor& gradient)>;

// While it lives, a tape records this thread's ops that depend on what it watches. Its backward pass is made
// of ordinary ops, so an enclosing tape records that too: there is nothing more to higher derivatives.
class Tape {
 public:
  // With a custom rule, `primitive` is one whose output reads the same elements, or Op::input if none is
  // known.
  struct Entry {
    Primitive primitive;
    Tensors inputs;
    Tensor output;
    std::shared_ptr<const CustomRule> custom_rule;
  };

  Tape();
  ~Tape();
  Tape(const Tape&) = delete;
  Tape& operator=(const Tape&) = delete;

  void watch(const Tensor& tensor);

  // Ends recording. What is recorded can still be differentiated.
  void stop();

  // The gradients of a single number. A source that it does not depend on gets zeros.
  Tensors gradient(const Tensor& output, const Tensors& sources);
  // The gradients of sum(output * cotangent).
  Tensors gradient(const Tensor& output, const Tensors& sources, const Tensor& cotangent);
  // The same, but a gradient that is zero is left undefined, and a source need not be followed.
  Tensors pull_back(const Tensor& output, const Tensors& sources, const Tensor& cotangent);
  // The same with masks (mask.h). A source's own is worked out as for a tensor with that risk.
  std::vector<Cotangent> pull_back(const Tensor& output, const Tensors& sources, const Cotangent& cotangent,
                                   Risk of_sources);

  // What it watches, and then all that it has seen made from that.
  Tensors followed() const;
  bool has_custom_rules() const;

  // Tells the tapes that follow any of `inputs` how `output` was made.
  static void record(const Primitive& primitive, std::span<const Tensor> inputs, const Tensor& output,
                     const std::shared_ptr<const CustomRule>& custom_rule = nullptr);
  static bool any_recording();
  static bool any_would_record(std::span<const Tensor> inputs);

 private:
  bool would_record(std::span<const Tensor> inputs) const;
  int slot_of(const Tensor& tensor) const;

  std::unordered_map<const void*, int> slots_;
  Tensors watched_;
  std::vector<Entry> entries_;
  bool paused_ = false;
};

// While one lives, the tapes that were recording on this thread see nothing.
class HideFromTapes {
 public:
  HideFromTapes();
  ~HideFromTapes();
  HideFromTapes(const HideFromTapes&) = delete;
  HideFromTapes& operator=(const HideFromTapes&) = delete;

 private:
  std::vector<Tape*> hidden_;
};

// Runs a primitive and records it. Every tensor function ends here, after checking its arguments.
Tensor apply(const Primitive& primitive, const Spec& result, std::span<const Tensor> inputs);

inline Tensor apply(const Primitive& primitive, const Spec& result, std::initializer_list<Tensor> inputs) {
  return apply(primitive, result, std::span(inputs));
}

// The same values, which tapes tell apart from x and know to be made from it.
Tensor renamed(const Tensor& x);

}  // namespace lehr
