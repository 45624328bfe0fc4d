#include <lehr/autodiff/tape.h>

#include <lehr/autodiff/creation.h>
#include <lehr/autodiff/elementwise.h>
#include <lehr/autodiff/rules.h>
#include <lehr/ops/evaluate.h>

#include <utility>

namespace lehr {
namespace {

thread_local std::vector<Tape*> recording;

class Pause {
 public:
  explicit Pause(bool& paused) : paused_(paused), was_paused_(std::exchange(paused, true)) {}
  ~Pause() { paused_ = was_paused_; }
  Pause(const Pause&) = delete;
  Pause& operator=(const Pause&) = delete;

 private:
  bool& paused_;
  bool was_paused_;
};

}  // namespace

Tape::Tape() { recording.push_back(this); }
Tape::~Tape() { stop(); }
void Tape::stop() { std::erase(recording, this); }
bool Tape::any_recording() { return !recording.empty(); }

bool Tape::would_record(std::span<const Tensor> inputs) const {
  return !paused_ &&
         std::ranges::any_of(inputs, [&](const Tensor& input) { return slots_.contains(input.identity()); });
}

bool Tape::any_would_record(std::span<const Tensor> inputs) {
  return std::ranges::any_of(recording, [&](const Tape* tape) { return tape->would_record(inputs); });
}

int Tape::slot_of(const Tensor& tensor) const {
  const auto found = slots_.find(tensor.identity());
  return found == slots_.end() ? -1 : found->second;
}

void Tape::watch(const Tensor& tensor) {
  require(is_float(tensor.dtype()), "grad: only f32 and f64 tensors have gradients, not {}", tensor.dtype());
  if (slots_.try_emplace(tensor.identity(), slots_.size()).second) watched_.push_back(tensor);
}

void Tape::record(const Primitive& primitive, std::span<const Tensor> inputs, const Tensor& output,
                  const std::shared_ptr<const CustomRule>& custom_rule) {
  for (Tape* tape : recording) {
    if (!is_float(output.dtype()) || !tape->would_record(inputs)) continue;
    tape->slots_.emplace(output.identity(), tape->slots_.size());
    tape->entries_.push_back({primitive, Tensors(inputs.begin(), inputs.end()), output, custom_rule});
  }
}

Tensors Tape::gradient(const Tensor& output, const Tensors& sources) {
  require(output.size() == 1,
          "grad: the function must return one number, but its shape is {}: sum it, or use vjp",
          output.shape());
  return gradient(output, sources, ones_like(output));
}

Tensors Tape::gradient(const Tensor& output, const Tensors& sources, const Tensor& cotangent) {
  for (const Tensor& source : sources) {
    require(slot_of(source) >= 0,
            "grad: the tape does not follow a source of shape {}: watch it before using it", source.shape());
  }
  Tensors gradients = pull_back(output, sources, cotangent);
  for (size_t i = 0; i < sources.size(); ++i) {
    if (!gradients[i].defined()) gradients[i] = zeros_like(sources[i]);
  }
  return gradients;
}

Tensors Tape::pull_back(const Tensor& output, const Tensors& sources, const Tensor& cotangent) {
  require(is_float(output.dtype()), "grad: the function must return f32 or f64, not {}", output.dtype());
  require(cotangent.spec() == output.spec(), "vjp: the output is {} but the cotangent is {}", output.spec(),
          cotangent.spec());
  const Pause pause(paused_);

  std::vector<bool> is_source(slots_.size());
  for (const Tensor& source : sources) {
    if (slot_of(source) >= 0) is_source[slot_of(source)] = true;
  }
  std::vector<bool> leads_to_source = is_source;
  const auto is_wanted = [&](const Tensor& tensor) {
    const int slot = slot_of(tensor);
    return slot >= 0 && leads_to_source[slot];
  };
  for (const Entry& entry : entries_) {
    if (std::ranges::any_of(entry.inputs, is_wanted)) leads_to_source[slot_of(entry.output)] = true;
  }

  Tensors totals(slots_.size());
  if (is_wanted(output)) totals[slot_of(output)] = cotangent;
  for (auto entry = entries_.rbegin(); entry != entries_.rend(); ++entry) {
    const int slot = slot_of(entry->output);
    Tensor g = std::exchange(totals[slot], {});
    if (!g.defined()) continue;
    // The rule of a sum gives both operands one tensor, but an enclosing tape must tell their gradients
    // apart.
    if (is_source[slot]) totals[slot] = g = renamed(g);
    const Tensors custom =
        entry->custom_rule ? (*entry->custom_rule)(entry->inputs, entry->output, g) : Tensors();
    for (size_t which = 0; which < entry->inputs.size(); ++which) {
      if (!is_wanted(entry->inputs[which])) continue;
      const Tensor term = entry->custom_rule ? custom[which] : input_gradient(*entry, which, g);
      Tensor& total = totals[slot_of(entry->inputs[which])];
      if (term.defined()) total = total.defined() ? total + term : term;
    }
  }

  Tensors gradients;
  for (const Tensor& source : sources)
    gradients.push_back(slot_of(source) >= 0 ? totals[slot_of(source)] : Tensor());
  return gradients;
}

Tensors Tape::followed() const {
  Tensors all = watched_;
  for (const Entry& entry : entries_) all.push_back(entry.output);
  return all;
}

HideFromTapes::HideFromTapes() { hidden_.swap(recording); }
HideFromTapes::~HideFromTapes() { recording.insert(recording.begin(), hidden_.begin(), hidden_.end()); }

Tensor apply(const Primitive& primitive, const Spec& result, std::span<const Tensor> inputs) {
  Tensor output = evaluate(primitive, result, inputs);
  Tape::record(primitive, inputs, output);
  return output;
}

Tensor renamed(const Tensor& x) { return apply(Op::reshape, x.spec(), {x}); }

}  // namespace lehr
