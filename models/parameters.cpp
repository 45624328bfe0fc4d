#include <lehr/models/parameters.h>

#include <lehr/autodiff/elementwise.h>

namespace lehr {

struct Parameters::Store {
  std::optional<Key> key;
  NamedTensors stored;
  DType dtype;
  std::vector<std::string> names;
  Variables variables;
};

Parameters::Parameters(const Key& key, DType dtype)
    : store_(std::make_shared<Store>(key, NamedTensors(), dtype)) {}

Parameters::Parameters(NamedTensors stored, DType dtype)
    : store_(std::make_shared<Store>(std::nullopt, std::move(stored), dtype)) {}

Parameters Parameters::operator/(const std::string& name) const {
  Parameters inner = *this;
  inner.prefix_ += name + ".";
  return inner;
}

Variable Parameters::add(const std::string& name, const Tensor& initial) const {
  return keep(name, store_->key ? initial : stored(name, initial.shape()));
}

Variable Parameters::uniform(const std::string& name, const Shape& shape, double bound) const {
  const std::optional<Key>& key = store_->key;
  if (!key) return keep(name, stored(name, shape));
  return keep(name, (lehr::uniform(shape, key->fold(std::ssize(store_->names))) - 0.5) * (2 * bound));
}

Tensor Parameters::stored(const std::string& name, const Shape& shape) const {
  return find_tensor(store_->stored, prefix_ + name, shape);
}

Variable Parameters::keep(const std::string& name, const Tensor& value) const {
  const std::string full_name = prefix_ + name;
  require(std::ranges::count(store_->names, full_name) == 0, "two parameters are named '{}'", full_name);
  store_->names.push_back(full_name);
  store_->stored.erase(full_name);
  return store_->variables.emplace_back(cast(value, store_->dtype));
}

const Variables& Parameters::variables() const { return store_->variables; }
const std::vector<std::string>& Parameters::names() const { return store_->names; }

NamedTensors Parameters::values() const {
  NamedTensors values;
  for (size_t i = 0; i < names().size(); ++i) values[names()[i]] = variables()[i];
  return values;
}

int64_t Parameters::count() const {
  int64_t total = 0;
  for (const Variable& variable : variables()) total += variable.spec().elements();
  return total;
}

Tensor find_tensor(const NamedTensors& tensors, const std::string& name, const Shape& shape) {
  const auto found = tensors.find(name);
  require(found != tensors.end(), "the tensor '{}' is missing", name);
  require(found->second.shape() == shape, "the tensor '{}' has shape {} instead of {}", name,
          found->second.shape(), shape);
  return found->second;
}

}  // namespace lehr
