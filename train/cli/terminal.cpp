#include <lehr/train/cli/terminal.h>

#include <fmt/format.h>
#include <lehr/ops/stopwatch.h>
#include <unistd.h>

#include <cstring>
#include <indicators/progress_bar.hpp>
#include <memory>
#include <optional>

namespace lehr {
namespace {

bool is_terminal() { return isatty(STDERR_FILENO) != 0; }

std::string duration_text(double seconds) {
  const auto whole = static_cast<std::int64_t>(std::llround(seconds));
  if (whole >= 3600) return fmt::format("{} h {} min", whole / 3600, whole / 60 % 60);
  return whole >= 60 ? fmt::format("{} min {} s", whole / 60, whole % 60) : fmt::format("{:.1f} s", seconds);
}

// A job that is over in a moment shows nothing.
class JobDisplay {
 public:
  explicit JobDisplay(Job job) : job_(std::move(job)) {
    if (is_terminal()) {
      bar_.emplace(indicators::option::PrefixText(job_.name + " "), indicators::option::BarWidth(20),
                   indicators::option::Stream(std::cerr));
    }
  }
  ~JobDisplay() {
    if (bar_ && last_shown_ > 0 && !bar_->is_completed()) std::cerr << '\n';
  }

  void update(std::int64_t done, const std::string& note) {
    const auto& [name, total, first] = job_;
    const double now = watch_.seconds();
    const double pause = bar_ ? 0.1 : std::clamp(now / 4, 2.0, 60.0);
    if (now - last_shown_ < pause && (done < total || last_shown_ == 0)) return;
    last_shown_ = now;
    const double left = now / static_cast<double>(done - first) * static_cast<double>(total - done);
    const std::string text =
        fmt::format("{}/{}  {}{}", done, total, note.empty() ? "" : note + "  ",
                    done < total ? duration_text(left) + " left" : "took " + duration_text(now));
    if (!bar_) return tell(name + " " + text);
    bar_->set_option(indicators::option::PostfixText(text));
    bar_->set_progress(100 * done / total);
  }

 private:
  Job job_;
  Stopwatch watch_;
  double last_shown_ = 0;
  std::optional<indicators::ProgressBar> bar_;
};

std::string flag_for(const std::string& setting) {
  const size_t equals = setting.find('=');
  const std::string name = setting.substr(0, equals);
  std::string flag = name == "count" ? "-n" : "--" + name;
  if (equals == std::string::npos) return flag;
  const std::string value = setting.substr(equals + 1);
  return flag + (value == "true" || value == "false" ? "=" : " ") + value;
}

}  // namespace

std::string with_flags(const std::string& message) {
  std::string text;
  size_t done = 0;
  for (size_t open = 0; (open = message.find('`', open)) != std::string::npos; ++open) {
    const size_t name_end = message.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-", open + 1);
    const size_t close = message.find('`', open + 1);
    if (close == std::string::npos || name_end == open + 1 || (name_end != close && message[name_end] != '='))
      continue;
    text += message.substr(done, open - done) + flag_for(message.substr(open + 1, close - open - 1));
    done = close + 1;
    open = close;
  }
  return text + message.substr(done);
}

void tell(const std::string& line) { std::fputs((line + '\n').c_str(), stderr); }

Listener terminal_listener() {
  // On a terminal, a notice takes the place of any bar, which is then drawn again under it.
  return {[](const std::string& line) { tell((is_terminal() ? "\r\033[K" : "") + with_flags(line)); },
          [](const Job& job) {
            return [display = std::make_shared<JobDisplay>(job)](std::int64_t done, const std::string& note) {
              display->update(done, note);
            };
          }};
}

std::string shell_word(const std::string& text) {
  const auto plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::strchr("/._-", c) != nullptr;
  };
  if (std::ranges::all_of(text, plain)) return text;
  std::string quoted = "'";
  for (const char letter : text) quoted += letter == '\'' ? R"('\'')" : std::string(1, letter);
  return quoted + "'";
}

}  // namespace lehr
