#include <lehr/train/cli/commands.h>

#include <lehr/train/cli/terminal.h>
#include <lehr/train/run/screening.h>
#include <lehr/train/run/self_check.h>

namespace lehr {
namespace {

// A path may lead to standard output itself, which then holds the results alone.
void print_path(const std::string& path) {
  std::error_code absent;
  if (!path.empty() && !std::filesystem::is_other(path, absent) &&
      !std::filesystem::equivalent(path, "/dev/stdout", absent))
    fmt::print("{}\n", path);
}

}  // namespace

void run_command(const TrainingRequest& request) {
  const auto [model, profile, preview] = train(request);
  if (model.empty()) return;
  fmt::print("{}model      {}\n", profile, model.string());
  if (!preview.denoising.empty()) {
    fmt::print("blind denoising of {}:", preview.denoised);
    for (const auto& [sigma, psnr] : preview.psnr) fmt::print("  {:.1f} dB at σ {:g}", psnr, sigma);
    fmt::print("\ndenoising  {}\n", preview.denoising.string());
  }
  if (!preview.samples.empty()) fmt::print("samples    {}\n", preview.samples.string());
}

void run_command(const SamplingRequest& request) {
  const auto [samples, sampler, profile] = sample_models(request);
  if (!ranks().is_first()) return;
  fmt::print("{}", profile);
  if (const std::optional<ChainReport>& report = samples.report) {
    fmt::print("{}: acceptance rate {:.2f}, step size {:.3g}, effective sample size {:.0f} of {} draws\n",
               sampler, report->acceptance, report->step_size, report->effective_draws, report->draws);
  }
  print_path(request.out);
}

void run_command(const EnergyRequest& request) {
  fmt::print("{}", energies_of_file(request).csv);
  print_path(request.out);
  if (!request.out.empty()) print_path(request.gradient);
}

void run_command(const DensityRequest& request) {
  fmt::print("{}", densities_of_file(request).csv);
  print_path(request.out);
}

void run_command(const DenoisingRequest& request) {
  denoise_file(request);
  print_path(request.out);
}

void run_command(const InpaintingRequest& request) {
  inpaint_file(request);
  print_path(request.out);
}

void run_command(const ImputingRequest& request) {
  impute_file(request);
  print_path(request.out);
}

void run_command(const OutlierRequest& request) {
  const Scores scores = find_outliers(request);
  fmt::print("{}", scores.csv);
  print_path(request.out);
  if (const std::optional<Detection>& found = scores.detection) {
    // Standard output may be taken by the table.
    fmt::print(request.out.empty() ? stderr : stdout,
               "AUROC {:.4f}, with the {} examples labelled {} as the outliers\n", found->auroc,
               found->outliers, found->label);
  }
}

void run_command(const EvaluationRequest& request) {
  const auto [report, json] = evaluate_models(request);
  fmt::print("{}", with_flags(report.table()));
  print_path(json);
}

void run_check() {
  constexpr const char* kLine = "{:<28}{:>12}{:>12}{:>12}{:>12}\n";
  std::vector<std::string> failures;
  int checks = 0;
  check_machine([&](const Verdict& verdict) {
    if (checks == 0) {
      fmt::print("Largest relative errors on device {}\n", default_device());
      fmt::print(fmt::runtime(kLine), "op", "orders 1-3", "reference", "compiled", "bad input");
    }
    std::vector<std::string> cells;
    for (const CheckResult& result : verdict.results) {
      ++checks;
      cells.push_back(!result             ? "FAILED"
                      : cells.size() == 3 ? "refused"
                                          : fmt::format("{:.0e}", result.error));
      if (!result) failures.push_back(fmt::format("{}: {}", verdict.subject, result.failure));
    }
    if (cells.size() == 1)
      return fmt::print("training and sampling {}, against the CPU: {}\n", verdict.subject, cells[0]);
    fmt::print(fmt::runtime(kLine), verdict.subject, cells[0], cells[1], cells[2], cells[3]);
  });
  for (const std::string& failure : failures) fmt::print("{}\n", failure);
  fmt::print("{} passed, {} failed\n", checks - std::ssize(failures), failures.size());
  require(failures.empty(), "{} checks failed", failures.size());
}

}  // namespace lehr
