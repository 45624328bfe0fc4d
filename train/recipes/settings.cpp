#include <lehr/train/recipes/settings.h>

#include <lehr/models/named.h>

namespace lehr {
namespace {

enum class Resumed : bool { fixed, may_change };

// Each says why some settings are unused, or nothing.
using Objection = std::string (*)(const Recipe&);

std::string without_depth(const Recipe& recipe) {
  return find_energy(recipe.model).has_depth ? "" : fmt::format("{} has no choice of depth", recipe.model);
}

std::string without_classes(const Recipe& recipe) {
  return recipe.conditional ? "" : "it needs `conditional`";
}

std::string without_noise(const Recipe& recipe) {
  const bool noisy = find_objective(recipe.loss).teaches != Teaches::density;
  return noisy ? "" : fmt::format("the loss {} adds no noise", recipe.loss);
}

std::string without_a_range(const Recipe& recipe) {
  if (std::string reason = without_noise(recipe); !reason.empty()) return reason;
  if (find_objective(recipe.loss).own_noise)
    return fmt::format("the loss {} chooses its own noise", recipe.loss);
  return recipe.sigma_min == recipe.sigma_max ? "there is only one noise level" : "";
}

std::string without_log_normal(const Recipe& recipe) {
  if (std::string reason = without_a_range(recipe); !reason.empty()) return reason;
  return recipe.spacing == "log-normal" ? "" : "it needs `spacing=log-normal`";
}

struct Field {
  const char* name;
  std::variant<std::string*, int64_t*, double*, bool*, std::optional<double>*> value;
  const char* help;
  Objection objection = nullptr;
  Resumed resumed = Resumed::fixed;
};

constexpr Resumed kMayChange = Resumed::may_change;

std::vector<Field> fields_of(DataOptions& options) {
  return {
      {"size", &options.size, "Resize images to this side, or to HEIGHTxWIDTH"},
      {"patch", &options.patch, "Work on pieces of images, of this side or HEIGHTxWIDTH"},
      {"key", &options.key, "The array to take from an npz file"},
      {"labels",
       &options.labels,
       "A table's column, an npz file's array, or an npy or IDX file",
       {},
       kMayChange},
      {"ignore", &options.ignore, "Columns to leave out, by name or from 1, with commas between"},
      {"header", &options.header, "Whether a table's first row names its columns: auto, yes or no"},
      {"decimal", &options.decimal, "A table's decimal mark: auto, point or comma"},
      {"encoding", &options.encoding, "A table's text encoding, if it is not UTF-8"},
      {"kinds", &options.kinds,
       "Kinds of a table's columns, such as zip:category,score:real; or real for all"},
  };
}

std::vector<Field> fields_of(Recipe& recipe) {
  std::vector<Field> fields = {
      {"data",
       &recipe.data,
       "A file, a folder or a built-in set; by default the bundled images",
       {},
       kMayChange},
      {"init", &recipe.init, "Fine-tune: start from the weights of this model or run", {}, kMayChange},
      {"model", &recipe.model, "The energy, which the zoo lists"},
      {"width", &recipe.width, "Channels in the first layer, or units in each"},
      {"depth", &recipe.depth, "Layers of an mlp or a convnet, or levels of a unet", without_depth},
      {"conditional", &recipe.conditional, "Tell the energy each example's class"},
      {"label-dropout", &recipe.label_dropout,
       "The share of the classes kept from it, so that it also works without", without_classes},
      {"loss", &recipe.loss, "The objective, which the zoo lists"},
      {"sigma-min", &recipe.sigma_min, "The lowest noise level", without_noise},
      {"sigma-max", &recipe.sigma_max, "The highest noise level", without_noise},
      {"spacing", &recipe.spacing, "Of the noise levels: geometric, linear or log-normal", without_a_range},
      {"sigma-median", &recipe.sigma_median, "The median of log-normal noise levels", without_log_normal},
      {"sigma-spread", &recipe.sigma_spread, "The standard deviation of their logarithms",
       without_log_normal},
      {"optimizer", &recipe.optimizer, "adam, adamw or sgd"},
      {"momentum", &recipe.momentum, "That of sgd, or Adam's first decay"},
      {"weight-decay", &recipe.weight_decay, "For adamw, whose default is 0.01, and sgd"},
      {"steps", &recipe.steps, "Training steps", {}, kMayChange},
      {"batch", &recipe.batch, "Examples in a step"},
      {"accumulate",
       &recipe.accumulate,
       "Take each batch in this many parts, to save memory",
       {},
       kMayChange},
      {"lr", &recipe.lr, "The peak learning rate"},
      {"warmup", &recipe.warmup, "Steps to reach the peak rate, at most half of them"},
      {"clip", &recipe.clip, "The largest gradient norm; 0 or inf for no limit"},
      {"average", &recipe.average,
       "Decay of the weights' exponential moving average (EMA), which is the model saved"},
      {"sampler", &recipe.sampler, "The model's default sampler, wherever it suits", {}, kMayChange},
      {"preview", &recipe.preview, "Samples to draw at the end; 0 draws none at all", {}, kMayChange},
      {"checkpoint-every",
       &recipe.checkpoint_every,
       "Steps between checkpoints; 0 for the end only",
       {},
       kMayChange},
      {"sample-every",
       &recipe.sample_every,
       "Steps between sample grids; 0 spaces them to cost about 1%",
       {},
       kMayChange},
      {"seed", &recipe.seed, "Decides the first weights, the order of the data and the noise"},
      {"held-out", &recipe.held_out, "The share of the examples, 1000 at most, kept for validation"},
      {"flip", &recipe.flip, "Mirror images left to right at random"},
  };
  std::ranges::copy(fields_of(recipe.reading), std::back_inserter(fields));
  return fields;
}

std::optional<Field> find_field(const std::vector<Field>& fields, const std::string& name) {
  const auto found = std::ranges::find(fields, name, &Field::name);
  return found == fields.end() ? std::nullopt : std::optional(*found);
}

// Its pointer is of no use.
std::optional<Field> description_of(const std::string& name) {
  static Recipe unused;
  return find_field(fields_of(unused), name == "sigma" ? "sigma-min" : name);
}

Value value_of(const Field& field) {
  const auto read = []<class T>(const T* value) -> Value {
    if constexpr (std::same_as<T, std::optional<double>>) {
      return value->value_or(0);
    } else {
      return *value;
    }
  };
  return std::visit(read, field.value);
}

void assign(const Field& field, const std::string& name, const Value& value) {
  const auto write = [&]<class T>(T* target) {
    using Plain = std::conditional_t<std::same_as<T, std::optional<double>>, double, T>;
    *target = value_as<Plain>(quoted_setting(name), value);
  };
  std::visit(write, field.value);
}

Options described(const std::vector<Field>& fields) {
  Options settings;
  for (const Field& field : fields) settings.emplace_back(field.name, value_of(field), field.help);
  return settings;
}

Options declared_options() {
  Options options;
  gather_options(registered_energies(), options);
  gather_options(registered_objectives(), options);
  for (const Option& option : options)
    require(!description_of(option.name), "the option '{}' has the name of one of lehr's settings",
            option.name);
  return options;
}

}  // namespace

Options recipe_settings() {
  Recipe defaults;
  Options settings = described(fields_of(defaults));
  settings.emplace_back("sigma", kSigma0, "One noise level, as both the lowest and the highest");
  std::ranges::copy(declared_options(), std::back_inserter(settings));
  return settings;
}

Options reading_settings() {
  DataOptions defaults;
  return described(fields_of(defaults));
}

void apply_settings(Recipe& recipe, const Settings& settings) {
  const std::vector<Field> fields = fields_of(recipe);
  for (const auto& [name, value] : settings) {
    if (name == "sigma") {
      require(!settings.contains("sigma-min") && !settings.contains("sigma-max"),
              "give either `sigma`, or `sigma-min` and `sigma-max`");
      recipe.sigma_min = recipe.sigma_max = value_as<double>("`sigma`", value);
    } else if (const std::optional<Field> field = find_field(fields, name)) {
      assign(*field, name, value);
    } else {
      require(declares(declared_options(), name), "unknown setting '{}'", name);
      recipe.options[name] = value;
    }
  }
}

void apply_settings(DataOptions& reading, const Settings& settings) {
  for (const auto& [name, value] : settings) {
    const std::optional<Field> field = find_field(fields_of(reading), name);
    require(field.has_value(), "unknown setting '{}'", name);
    assign(*field, name, value);
  }
}

std::string why_unused(const Recipe& recipe, const std::string& name) {
  if (const std::optional<Field> field = description_of(name))
    return field->objection != nullptr ? field->objection(recipe) : "";
  if (find_energy(recipe.model).offers(name) || declares(find_objective(recipe.loss).options, name))
    return "";
  Options of_objectives;
  gather_options(registered_objectives(), of_objectives);
  return declares(of_objectives, name) ? whose_option(registered_objectives(), name, recipe.loss)
                                       : whose_option(registered_energies(), name, recipe.model);
}

void check_applies(const Recipe& recipe, const std::string& name, const std::string& label) {
  const std::string reason = why_unused(recipe, name);
  require(reason.empty(), "{} does not apply: {}", label, reason);
}

void drop_unused_options(Recipe& recipe) {
  std::erase_if(recipe.options,
                [&](const auto& option) { return !why_unused(recipe, option.first).empty(); });
}

std::vector<std::pair<std::string, Value>> settings_of(Recipe recipe) {
  recipe.weight_decay = recipe.decay();
  std::vector<std::pair<std::string, Value>> settings;
  for (const Field& field : fields_of(recipe)) {
    if (why_unused(recipe, field.name).empty()) settings.emplace_back(field.name, value_of(field));
  }
  for (const Options* declared : {&find_energy(recipe.model).options, &find_objective(recipe.loss).options})
    std::ranges::copy(values_of(*declared, recipe.options), std::back_inserter(settings));
  return settings;
}

bool may_change(const std::string& name) {
  const std::optional<Field> field = description_of(name);
  return field && field->resumed == kMayChange;
}

}  // namespace lehr
