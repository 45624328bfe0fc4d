#include <lehr/train/run/progress.h>

#include <fmt/format.h>
#include <unistd.h>

#include <indicators/progress_bar.hpp>

namespace lehr {
namespace {

std::string duration_text(double seconds) {
  const auto whole = static_cast<std::int64_t>(std::llround(seconds));
  if (whole >= 3600) return fmt::format("{} h {} min", whole / 3600, whole / 60 % 60);
  return whole >= 60 ? fmt::format("{} min {} s", whole / 60, whole % 60) : fmt::format("{:.1f} s", seconds);
}

}  // namespace

void tell(const std::string& line) { std::fputs((line + '\n').c_str(), stderr); }

struct Progress::Bar : indicators::ProgressBar {
  explicit Bar(const std::string& job)
      : ProgressBar(indicators::option::PrefixText(job + " "), indicators::option::BarWidth(20),
                    indicators::option::Stream(std::cerr)) {}
};

Progress::Progress(std::string job, std::int64_t total, std::int64_t already_done)
    : job_(std::move(job)), total_(total), first_(already_done) {
  if (isatty(STDERR_FILENO) != 0) bar_ = std::make_unique<Bar>(job_);
}

Progress::~Progress() {
  if (bar_ && last_shown_ > 0 && !bar_->is_completed()) std::cerr << '\n';
}

void Progress::remark(const std::string& line) const { tell(bar_ ? "\r\033[K" + line : line); }

void Progress::update(std::int64_t done, const std::string& note) {
  const double now = watch_.seconds();
  const double pause = bar_ ? 0.1 : std::clamp(now / 4, 2.0, 60.0);
  if (now - last_shown_ < pause && (done < total_ || last_shown_ == 0)) return;
  last_shown_ = now;
  const double left = now / static_cast<double>(done - first_) * static_cast<double>(total_ - done);
  const std::string text =
      fmt::format("{}/{}  {}{}", done, total_, note.empty() ? "" : note + "  ",
                  done < total_ ? duration_text(left) + " left" : "took " + duration_text(now));
  if (!bar_) return tell(job_ + " " + text);
  bar_->set_option(indicators::option::PostfixText(text));
  bar_->set_progress(100 * done / total_);
}

}  // namespace lehr
