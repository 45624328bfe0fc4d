#include <lehr/train/objectives/objective.h>

#include <lehr/autodiff/creation.h>
#include <lehr/models/named.h>
#include <lehr/models/registry.h>
#include <lehr/train/objectives/contrastive.h>
#include <lehr/train/objectives/denoising.h>
#include <lehr/train/objectives/dual.h>
#include <lehr/train/objectives/noise_probe.h>
#include <lehr/train/objectives/score_matching.h>

namespace lehr {
namespace {

ObjectiveKind with_curvature(const std::string& name, std::string summary, const Objective& objective) {
  return {name, std::move(summary), Teaches::density,
          [=](const ObjectiveSettings& settings, const Parameters&) {
            require(find_energy(settings.architecture.name).traits(settings.architecture).smooth,
                    "the loss {} needs a smooth energy, but this one has kinks: use mdsm or dsm", name);
            if (name == "sm") check_sm_size(settings.architecture.example);
            return objective;
          }};
}

ObjectiveKind plain(std::string name, std::string summary, Teaches teaches, Objective objective) {
  return {std::move(name), std::move(summary), teaches,
          [kept = std::move(objective)](const ObjectiveSettings&, const Parameters&) { return kept; }};
}

std::vector<ObjectiveKind>& kinds() {
  static std::vector<ObjectiveKind> all = {
      {"mdsm", "multiscale denoising score matching; the energy is not told the noise level",
       Teaches::multiscale,
       [](const ObjectiveSettings& settings, const Parameters&) { return mdsm(settings.levels); }},
      {"dsm", "denoising score matching at one noise level", Teaches::one_level,
       [](const ObjectiveSettings& settings, const Parameters&) { return dsm(settings.levels.lowest); }},
      {"ncdsm", "noise-conditioned denoising score matching", Teaches::each_level,
       [](const ObjectiveSettings& settings, const Parameters&) {
         return ncdsm(settings.levels, settings.architecture.deviation);
       }},
      dual_objective(),
      with_curvature("sm", "exact score matching, for up to 64 dimensions", sm_loss),
      with_curvature("ssm", "sliced score matching", ssm_loss),
      with_curvature("ssm-vr", "sliced score matching with reduced variance", ssm_vr_loss),
      pcd_objective(),
  };
  return all;
}

}  // namespace

void register_objective(ObjectiveKind kind) { add_named(kinds(), "objective", std::move(kind)); }

void register_objective(std::string name, std::string summary, const Parametrization& meaning,
                        Objective objective) {
  ObjectiveKind kind = plain(std::move(name), std::move(summary), kind_of(meaning), std::move(objective));
  kind.own_noise = [noise = training_noise(meaning)](const Shape&) { return noise; };
  register_objective(std::move(kind));
}

void register_objective(std::string name, std::string summary, Teaches teaches, Objective objective) {
  ObjectiveKind kind = plain(std::move(name), std::move(summary), teaches, objective);
  if (teaches != Teaches::density) {
    kind.own_noise = [loss = std::move(objective)](const Shape& example) {
      return noise_added_by(loss, example);
    };
  }
  register_objective(std::move(kind));
}

Parametrization ObjectiveKind::parametrization(const NoiseLevels& levels, const Shape& example) const {
  const NoiseRange noise = own_noise ? own_noise(example) : NoiseRange{levels.lowest, levels.highest};
  require(teaches != Teaches::one_level || noise.lowest == noise.highest,
          "{} trains at one noise level: give it with `sigma`, such as `sigma=0.3`", name);
  require(teaches != Teaches::each_level || noise.lowest < noise.highest,
          "{} needs a range of noise levels: for a single one, use `loss=dsm`", name);
  Parametrization meaning = parametrization_of(teaches, noise);
  if (normalises) meaning = NoiseConditioned{noise, std::vector{0.0}};
  if (auto* const multiscale = std::get_if<Multiscale>(&meaning);
      multiscale != nullptr && example.rank() == 1) {
    constexpr int64_t kLevels = 1024;
    const DeviceScope on_the_host(Device::cpu);
    multiscale->blind_below = blind_level(
        own_noise ? noise.levels(kLevels) : levels.drawn_for(zeros({kLevels}), Key(0)).values(), example[0]);
  }
  return meaning;
}

const std::vector<ObjectiveKind>& registered_objectives() { return kinds(); }

const ObjectiveKind& find_objective(const std::string& name) { return find_named(kinds(), "loss", name); }

}  // namespace lehr
