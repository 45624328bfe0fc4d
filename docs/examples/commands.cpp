// Commands as library calls.

#include <lehr/lehr.h>
#include <unistd.h>

using namespace lehr;

int main() {
  const Path folder = std::filesystem::temp_directory_path() / fmt::format("lehr-example-{}", getpid());

  const Listening listening({.on_notice = [](const std::string& line) { fmt::print("{}\n", line); }});
  const TrainedRun run = train({.settings = {{"data", "moons"}, {"steps", 500}}, .out = folder});
  const SamplingResult drawn = sample_models({.models = {run.model}, .out = "", .count = 100});

  std::filesystem::remove_all(folder);
  const double farthest = max(abs(drawn.samples.values)).item();
  fmt::print("{} drew samples within {:.1f} of the origin\n", drawn.sampler, farthest);
  return farthest < 4 ? 0 : 1;
}
