#include <lehr/train/cli/command_line.h>

#include <lehr/ops/memory_limit.h>
#include <lehr/train/run/progress.h>
#include <lehr/train/run/signals.h>

#include <CLI/CLI.hpp>

namespace lehr {
namespace {

class CommandLine {
 public:
  explicit CommandLine(void (*bench)(const BenchCommand&)) {
    app_.set_version_flag("--version", "lehr " LEHR_VERSION);
    app_.require_subcommand(0, 1);
    add_train();
    add_sample();
    add_energy();
    add_denoise();
    add_command("zoo", "List the energies, and the built-in recipes and data", run_zoo);
    add_command("check", "Check every op and its derivatives on this machine", run_check);
    if (bench != nullptr) add_bench(bench);
  }

  int run(int argc, const char* const* argv) {
    try {
      app_.parse(argc, argv);
    } catch (const CLI::Success& request) {
      return app_.exit(request);
    }
    if (!chosen_) {
      fmt::print(stderr, "{}", app_.help());
      return 2;
    }
    if (threads_) set_thread_count(*threads_);
    set_precision(parse_precision(precision_));
    const DeviceScope scope(parse_device(device_));
    require(precision() == Precision::f32 || default_device() == Device::cuda,
            "--precision {} needs --device cuda", precision());
    chosen_();
    return 0;
  }

 private:
  CLI::App& add_command(const std::string& name, const std::string& summary,
                        const std::function<void()>& action) {
    CLI::App& command = *app_.add_subcommand(name, summary)->callback([this, action] { chosen_ = action; });
    command.add_option("--device", device_, "cpu, cuda, cuda:N, or reference for plain loops")
        ->capture_default_str();
    command.add_option("--precision", precision_, "Of a GPU's products and convolutions: f32, tf32 or bf16")
        ->capture_default_str();
    command.add_option("--threads", threads_, "By default, the cores that this process may use");
    if (name != "train")
      command.add_option("--seed", sample_.seed, "Decides the random numbers, if any are drawn");
    return command;
  }

  static void add_model(CLI::App& command, std::string& model) {
    command.add_option("MODEL", model, "A run folder or a .safetensors file")->required();
  }

  static CLI::Option* add_setting(CLI::App& command, const Setting& setting) {
    const std::string flag = std::string("--") + setting.name;
    const auto add = [&]<class T>(T* field) {
      if constexpr (std::same_as<T, bool>) {
        return command.add_flag(flag, *field, setting.help);
      } else {
        return command.add_option(flag, *field, setting.help);
      }
    };
    return std::visit(add, setting.value);
  }

  static void add_input(CLI::App& command, std::string& path, DataOptions& reading) {
    command.add_option("--in", path, "A file, a folder of images or a built-in set")->required();
    for (const Setting& setting : settings_of(reading)) add_setting(command, setting)->group("Reading");
  }

  void add_train() {
    CLI::App& command = add_command("train", "Train an energy model", [this] { run_train(train_); });
    std::vector<CLI::Option*> deciding = {
        command.add_option("RECIPE", train_.recipe,
                           "A built-in name or a TOML file; by default the data's shape decides"),
        command.add_option("--out", train_.out, "A new or empty folder; by default one under runs/")};
    for (const Setting& setting : settings_of(flags_)) {
      CLI::Option* option = add_setting(command, setting);
      if (!setting.may_change || option->get_name() == "--init") deciding.push_back(option);
    }
    deciding.push_back(
        command.add_option("--sigma", sigma_, "One noise level")->excludes("--sigma-min", "--sigma-max"));
    CLI::Option* resume = command.add_option("--resume", train_.resume,
                                             "Continue the run in this folder; with --steps, extend it");
    command.add_flag("--profile", train_.profile, "Print the time that each kernel took");

    command.parse_complete_callback([this, &command, deciding, resume] {
      for (const char* name : {"data", "out", "resume", "init"}) {
        // An unset shell variable must not quietly start the default job.
        const CLI::Option* option = command.get_option(std::string("--") + name);
        require(option->empty() || !option->as<std::string>().empty(), "--{} is empty", name);
      }
      for (const CLI::Option* option : deciding) {
        require(resume->empty() || option->empty(),
                "--resume continues a run as it was set up, so it cannot take {}: start a new run from it "
                "with --init",
                option->get_name());
      }
      if (command.count("--device") > 0) train_.machine["device"] = device_;
      if (command.count("--precision") > 0) train_.machine["precision"] = precision_;
      if (threads_) train_.machine["threads"] = std::to_string(*threads_);
    });
    train_.apply_flags = [this, &command](Recipe& recipe) {
      const std::vector<Setting> given = settings_of(flags_);
      const std::vector<Setting> targets = settings_of(recipe);
      for (size_t i = 0; i < given.size(); ++i) {
        if (command.count(std::string("--") + given[i].name) == 0) continue;
        std::visit([&]<class T>(T* field) { *std::get<T*>(targets[i].value) = *field; }, given[i].value);
      }
      if (sigma_) recipe.sigma_min = recipe.sigma_max = *sigma_;
    };
  }

  void add_sample() {
    CLI::App& command =
        add_command("sample", "Draw samples by annealed Langevin dynamics", [this] { run_sample(sample_); });
    add_model(command, sample_.model);
    command.add_option("-n", sample_.count, "How many")->capture_default_str();
    command.add_option("--steps", sample_.steps, "Stretch the whole schedule to this many steps")
        ->capture_default_str();
    command.add_option("--out", sample_.out, "A .png, .npy, .csv or .tsv file, or FOLDER/ for one PNG each")
        ->capture_default_str();
    command.add_flag("--profile", sample_.profile, "Print the time that each kernel took");
  }

  void add_energy() {
    CLI::App& command =
        add_command("energy", "Compute the energy of each example", [this] { run_energy(energy_); });
    add_model(command, energy_.model);
    add_input(command, energy_.in, energy_.reading);
    command.add_option("--out", energy_.out, "A .npy or .csv file; by default, CSV on standard output");
    command.add_option("--gradient", energy_.gradient, "A .npy file for each energy's gradient");
  }

  void add_denoise() {
    CLI::App& command = add_command("denoise", "Remove Gaussian noise", [this] { run_denoise(denoise_); });
    add_model(command, denoise_.model);
    add_input(command, denoise_.in, denoise_.reading);
    command.add_option("--out", denoise_.out, "A .png, .npy, .csv or .tsv file, or FOLDER/ for one PNG each")
        ->required();
    command.add_option("--sigma", denoise_.sigma,
                       "The noise level, for a model trained by dsm; mdsm models are blind");
  }

  void add_bench(void (*bench)(const BenchCommand&)) {
    CLI::App& command =
        add_command("bench", "Time ops and steps on this machine", [this, bench] { bench(bench_); });
    command.add_option("SUITE", bench_.suites, "steps, ops or both (the default)")
        ->check(CLI::IsMember({"steps", "ops"}));
    command
        .add_option("--case", bench_.cases,
                    "Steps to time, as MODEL:WIDTH:EXAMPLE:BATCH, such as resnet12:16:32x32x1:128")
        ->allow_extra_args(false);
    command.add_option("--seconds", bench_.seconds, "How long to time each step")->capture_default_str();
    command.add_option("--json", bench_.json, "Also write the results to this file");
  }

  CLI::App app_{"Energy-based models, trained by denoising score matching"};
  std::function<void()> chosen_;
  std::string device_ = "cpu";
  std::string precision_ = "f32";
  std::optional<int> threads_;
  Recipe flags_;
  std::optional<double> sigma_;
  TrainCommand train_;
  SampleCommand sample_;
  EnergyCommand energy_;
  DenoiseCommand denoise_;
  BenchCommand bench_;
};

int complain(std::string message, int status) {
  std::ranges::replace_if(message, [](unsigned char letter) { return letter < ' '; }, ' ');
  tell("lehr: " + message);
  return status;
}

}  // namespace

int run_command_line(int argc, const char* const* argv, void (*bench)(const BenchCommand&)) {
  // Past a limit on file size, a write then fails with a message, as it does on a full disk.
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    const int status = CommandLine(bench).run(argc, argv);
    require(std::fflush(stdout) == 0, "cannot write to standard output");
    return status;
  } catch (const CLI::ParseError& error) {
    return complain(fmt::format("{} (see --help)", error.what()), 2);
  } catch (const Interrupted& stop) {
    return complain(stop.what(), 128 + stop.signal);
  } catch (const std::bad_alloc&) {
    return complain(fmt::format("out of memory: the limit is {:.2f} GB", gigabytes(memory_limit())), 1);
  } catch (const std::exception& error) {
    return complain(error.what(), 1);
  }
}

}  // namespace lehr
