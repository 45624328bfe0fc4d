#include <lehr/train/run/metrics.h>

#include <fmt/ranges.h>

#include <fstream>

namespace lehr {

Metrics::Metrics(const Path& folder, std::vector<std::string> held_out_columns, int64_t steps_done)
    : path_(folder / kMetricsFileName),
      columns_(std::move(held_out_columns)),
      events_(folder, steps_done + 1) {
  columns_.insert(columns_.begin(), {"loss", "gradient_norm", "lr"});
  std::string kept = fmt::format("step,{}\n", fmt::join(columns_, ","));
  std::ifstream earlier(path_);
  // A last line with no end was cut short.
  for (std::string line; std::getline(earlier, line) && !earlier.eof();) {
    const int64_t step = std::strtoll(line.c_str(), nullptr, 10);
    if (step > 0 && step <= steps_done) kept += line + "\n";
  }
  write_file(path_, kept);
}

void Metrics::log(const StepReport& report, const std::vector<double>& held_out) const {
  std::vector<double> values = held_out;
  values.insert(values.begin(), {report.loss, report.gradient_norm, report.rate});
  append_to_file(path_, fmt::format("{},{:.6g}{}\n", report.step, fmt::join(values, ","),
                                    std::string(columns_.size() - values.size(), ',')));
  std::vector<std::pair<std::string, double>> scalars(values.size());
  for (size_t i = 0; i < values.size(); ++i) scalars[i] = {columns_[i], values[i]};
  events_.add_scalars(report.step, scalars);
}

}  // namespace lehr
