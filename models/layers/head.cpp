#include <lehr/models/layers/head.h>

#include <lehr/autodiff/functions.h>

namespace lehr {

const Option& head_option() {
  static const Option kHead = [] {
    Option head("head", "quadratic", "The last layer of a resnet or an mlp: quadratic or linear");
    head.rules_out_noise_input = true;
    return head;
  }();
  return kHead;
}

EnergyHead::EnergyHead(const Parameters& parameters, int64_t features, const std::string& kind) {
  require(kind == "quadratic" || kind == "linear", "unknown head '{}': choose quadratic or linear", kind);
  const auto names = kind == "linear" ? std::vector{"linear"} : std::vector{"left", "right", "square"};
  for (const char* name : names) terms_.emplace_back(parameters / name, features, 1);
}

Tensor EnergyHead::operator()(const Tensor& features) const {
  const Tensor h = flatten(features);
  const Tensor first = terms_[0](h);
  return reshape(terms_.size() == 1 ? first : first * terms_[1](h) + terms_[2](square(h)), {h.size(0)});
}

}  // namespace lehr
