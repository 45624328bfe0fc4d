#include <lehr/benchmarks/bench.h>

#include <lehr/autodiff/checks/gradcheck.h>
#include <lehr/benchmarks/measure.h>
#include <lehr/models/files/file_io.h>
#include <lehr/ops/cpu/isa.h>
#include <lehr/ops/cuda/cuda_backend.h>

#include <nlohmann/json.hpp>

namespace lehr {
namespace {

std::string time_text(double seconds) {
  return seconds >= 1e-3 ? fmt::format("{:.2f} ms", 1e3 * seconds) : fmt::format("{:.2f} µs", 1e6 * seconds);
}

std::string speed_text(const Measurement& row, const MachineLimits& limits) {
  const auto against = [&](double amount, double limit, const char* unit) {
    return fmt::format("{:>7.1f} {:<7} {:>4.0f}%", amount / row.seconds / 1e9, unit,
                       100 * amount / row.seconds / limit);
  };
  if (row.flops > 0) return against(row.flops, limits.flops, "GFLOP/s");
  return row.bytes > 0 ? against(row.bytes, limits.copy_bytes, "GB/s") : "";
}

using Suite = std::function<std::vector<Measurement>()>;

nlohmann::json json_of(const Measurement& row) {
  return {{"name", row.name},
          {"work", row.work},
          {"seconds", row.seconds},
          {"flops", row.flops},
          {"bytes", row.bytes}};
}

nlohmann::json show_against_limits(const std::vector<Suite>& suites) {
  const MachineLimits limits = measure_machine();
  fmt::print(
      "device {}, {} threads, {}; measured limits: {:.0f} GFLOP/s, and {:.1f} GB/s for a streaming copy\n",
      default_device(), thread_count(), cpu::instruction_set(), limits.flops / 1e9, limits.copy_bytes / 1e9);
  fmt::print(
      "Arithmetic is counted the plain way, so Winograd's algorithm can pass 100%, as can data that stays in "
      "cache.\n");
  nlohmann::json report = {{"peak_flops", limits.flops}, {"copy_bytes_per_second", limits.copy_bytes}};
  for (const Suite& suite : suites) {
    for (const Measurement& row : suite()) {
      fmt::print("{:<32}{:<16}{:>12}  {}\n", row.name, row.work, time_text(row.seconds),
                 speed_text(row, limits));
      report["results"].push_back(json_of(row));
    }
    std::fflush(stdout);
  }
  return report;
}

nlohmann::json show_gpu_beside_cpu(const std::vector<Suite>& suites) {
  fmt::print("{} in {}, beside {} CPU threads with {}. The difference between their results is relative.\n",
             cuda::gpu_name(), precision(), thread_count(), cpu::instruction_set());
  fmt::print("{:<48}{:>12}{:>12}{:>10}{:>12}\n", "", "CPU", "GPU", "speed-up", "difference");
  nlohmann::json report = {{"gpu", cuda::gpu_name()}, {"precision", format_as(precision())}};
  for (const Suite& suite : suites) {
    const std::vector<Measurement> gpu_rows = suite();
    const DeviceScope scope(Device::cpu);
    for (size_t i = 0; const Measurement& cpu : suite()) {
      const Measurement& gpu = gpu_rows[i++];
      const double difference = relative_error(gpu.result, cpu.result);
      fmt::print("{:<32}{:<16}{:>12}{:>12}{:>9.2f}×{:>12.0e}\n", gpu.name, gpu.work, time_text(cpu.seconds),
                 time_text(gpu.seconds), cpu.seconds / gpu.seconds, difference);
      report["results"].push_back(json_of(gpu));
      report["results"].back().update({{"cpu_seconds", cpu.seconds}, {"difference", difference}});
    }
    std::fflush(stdout);
  }
  return report;
}

}  // namespace

void run_bench(const BenchCommand& command) {
  require(command.seconds > 0 && command.seconds <= 3600, "--seconds must be above 0 and at most 3600");
  const auto is_wanted = [&](const char* suite) { return std::ranges::count(command.suites, suite) > 0; };
  const bool everything = command.suites.empty() && command.cases.empty();
  std::vector<std::string> cases = command.cases;
  if (cases.empty() && (everything || is_wanted("steps"))) {
    cases = {"mlp:128:2:128", "resnet12:16:32x32x1:128", "resnet12:64:32x32x1:128"};
  }

  std::vector<Suite> suites;
  suites.reserve(cases.size() + 1);
  for (const std::string& name : cases)
    suites.emplace_back([&] { return measure_steps(name, command.seconds); });
  if (everything || is_wanted("ops")) suites.emplace_back([&] { return measure_ops(command.seconds / 20); });

  nlohmann::json report =
      default_device() == Device::cuda ? show_gpu_beside_cpu(suites) : show_against_limits(suites);
  report.update({{"device", format_as(default_device())},
                 {"threads", thread_count()},
                 {"instruction_set", cpu::instruction_set()}});
  if (!command.json.empty()) write_file(command.json, report.dump(2) + "\n");
}

}  // namespace lehr
