#pragma once

#include <lehr/models/model.h>
#include <lehr/train/cli/commands.h>

namespace lehr {

// The recipe of a new run. If the command names none, the choice has to wait for the shape of the data.
class RecipeChoice {
 public:
  explicit RecipeChoice(const TrainCommand& command);

  // The model that the run starts from, if any.
  const std::optional<Model>& start() const { return start_; }
  // Enough to find and read the data.
  Recipe provisional() const { return under_flags(command_.recipe); }
  Recipe for_examples(const Shape& example) const;

 private:
  // The recipe of that name, or the plain defaults, under the command's flags.
  Recipe flagged(const std::string& name) const;
  // The same, with what it takes over from the first model.
  Recipe under_flags(const std::string& name) const;

  bool given(const char* flag) const { return command_.given.contains(flag); }
  // Whether the flags ask for a noise input or rule one out, if they say.
  std::optional<bool> wants_noise_input(const Recipe& flags) const;
  std::string energy_for(const Recipe& flags, bool images) const;

  const TrainCommand& command_;
  std::optional<Model> start_;
};

}  // namespace lehr
