#include <lehr/train/objectives/objective.h>

#include <lehr/models/named.h>
#include <lehr/train/objectives/contrastive.h>
#include <lehr/train/objectives/denoising.h>
#include <lehr/train/objectives/score_matching.h>

namespace lehr {
namespace {

ObjectiveKind with_curvature(const std::string& name, std::string summary, const Objective& objective) {
  return {
      name, std::move(summary), Teaches::density, [=](const ObjectiveSettings& settings, const Parameters&) {
        require(!settings.architecture.bias_free,
                "the loss {} needs a smooth energy, but a bias-free one has kinks: use mdsm or dsm", name);
        if (name == "sm") check_sm_size(settings.architecture.example);
        return objective;
      }};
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
      with_curvature("sm", "exact score matching, for up to 64 dimensions", sm_loss),
      with_curvature("ssm", "sliced score matching", ssm_loss),
      with_curvature("ssm-vr", "sliced score matching with reduced variance", ssm_vr_loss),
      {"pcd", "persistent contrastive divergence", Teaches::density,
       [](const ObjectiveSettings& settings, const Parameters& state) {
         return pcd(state, settings.architecture.example.inserted(0, settings.batch), settings.chain_steps);
       }},
  };
  return all;
}

}  // namespace

void register_objective(ObjectiveKind kind) { add_named(kinds(), "objective", std::move(kind)); }

void register_objective(std::string name, std::string summary, Teaches teaches, Objective objective) {
  register_objective(
      {std::move(name), std::move(summary), teaches,
       [kept = std::move(objective)](const ObjectiveSettings&, const Parameters&) { return kept; }});
}

const std::vector<ObjectiveKind>& registered_objectives() { return kinds(); }

const ObjectiveKind& find_objective(const std::string& name) { return find_named(kinds(), "loss", name); }

}  // namespace lehr
