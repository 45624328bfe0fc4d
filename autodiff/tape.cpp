#include <lehr/autodiff/tape.h>

#include <lehr/autodiff/creation.h>
#include <lehr/autodiff/elementwise.h>
#include <lehr/autodiff/mask_rules.h>
#include <lehr/ops/evaluate.h>

#include <optional>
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

// The terms of one tensor's gradient, added up.
struct Total {
  void add(const Cotangent& term) {
    if (!term.value.defined()) return;
    if (!term.mask.matters_at(risk)) {
      masks.clear();
    } else if (!value.defined() || !masks.empty()) {
      masks.push_back(term.mask);
    }
    value = value.defined() ? value + term.value : term.value;
  }

  Cotangent take() { return {std::exchange(value, {}), Mask::any_of(std::exchange(masks, {}))}; }

  Risk risk = Risk::none;
  bool is_source = false;
  Tensor value;
  std::vector<Mask> masks;  // one for each term, or none once a term has had no mask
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
  Tensors gradients;
  for (Cotangent& pulled : pull_back(output, sources, {cotangent}, Risk::none))
    gradients.push_back(std::move(pulled.value));
  return gradients;
}

std::vector<Cotangent> Tape::pull_back(const Tensor& output, const Tensors& sources,
                                       const Cotangent& cotangent, Risk of_sources) {
  require(is_float(output.dtype()), "grad: the function must return f32 or f64, not {}", output.dtype());
  require(cotangent.value.spec() == output.spec(), "vjp: the output is {} but the cotangent is {}",
          output.spec(), cotangent.value.spec());
  const Pause pause(paused_);

  // Only the sources, and the tensors that lead to one, have a total.
  std::vector<std::optional<Total>> totals(slots_.size());
  const auto total_of = [&](const Tensor& tensor) {
    const int slot = slot_of(tensor);
    return slot >= 0 && totals[slot] ? &*totals[slot] : nullptr;
  };
  for (const Tensor& source : sources) {
    if (slot_of(source) >= 0) totals[slot_of(source)] = {.risk = of_sources, .is_source = true};
  }
  for (const Entry& entry : entries_) {
    for (const Tensor& input : entry.inputs) {
      if (const Total* earlier = total_of(input)) {
        std::optional<Total>& total = totals[slot_of(entry.output)];
        if (!total) total.emplace();
        total->risk = std::max(total->risk, risk_after(entry, earlier->risk));
      }
    }
  }

  if (Total* total = total_of(output)) total->add(cotangent);
  for (auto entry = entries_.rbegin(); entry != entries_.rend(); ++entry) {
    Total* own = total_of(entry->output);
    if (own == nullptr || !own->value.defined()) continue;
    Cotangent g = own->take();
    if (own->is_source) {
      // The rule of a sum gives both operands one tensor, but an enclosing tape must tell their gradients
      // apart.
      g.value = renamed(g.value);
      own->add(g);
    }
    const Tensors custom =
        entry->custom_rule ? (*entry->custom_rule)(entry->inputs, entry->output, g.value) : Tensors();
    for (size_t which = 0; which < entry->inputs.size(); ++which) {
      Total* total = total_of(entry->inputs[which]);
      if (total == nullptr) continue;
      total->add(entry->custom_rule ? custom_cotangent(*entry, which, g, custom[which], total->risk)
                                    : input_cotangent(*entry, which, g, total->risk));
    }
  }

  std::vector<Cotangent> pulled;
  for (const Tensor& source : sources) {
    const Total* total = total_of(source);
    pulled.push_back(total != nullptr ? Total(*total).take() : Cotangent());
  }
  return pulled;
}

bool Tape::has_custom_rules() const {
  return std::ranges::any_of(entries_, [](const Entry& entry) { return entry.custom_rule != nullptr; });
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
