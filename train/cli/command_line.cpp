#include <lehr/train/cli/command_line.h>

#include <fmt/ranges.h>
#include <lehr/ops/memory_limit.h>
#include <lehr/ops/ranks/ranks.h>
#include <lehr/train/run/progress.h>
#include <lehr/train/run/signals.h>

#include <CLI/CLI.hpp>
#include <thread>

namespace lehr {
namespace {

constexpr const char* kExamplesHelp = "A .png, .npy, .csv or .tsv file, or FOLDER/ for one PNG each";
constexpr const char* kScoresHelp = "A .npy or .csv file; by default, CSV on standard output";

class CommandLine {
 public:
  CommandLine(void (*bench)(const BenchCommand&), const std::string& own_model) {
    train_.own_model = own_model;
    app_.set_version_flag("--version", "lehr " LEHR_VERSION);
    app_.require_subcommand(0, 1);
    add_train();
    add_sample();
    add_energy();
    add_denoise();
    add_inpaint();
    add_outliers();
    add_eval();
    add_command("zoo", "List the models, recipes, energies, objectives, samplers and data", run_zoo);
    add_command("check", "Check every op and its derivatives on this machine", run_check);
    if (bench != nullptr) add_bench(bench);
  }

  int run(int argc, const char* const* argv) {
    std::vector<const char*> words(argv, argv + argc);
    if (!train_.own_model.empty() && (argc < 2 || !is_command(argv[1])))
      words.insert(words.begin() + 1, "train");
    try {
      app_.parse(static_cast<int>(words.size()), words.data());
    } catch (const CLI::Success& request) {
      return app_.exit(request);
    }
    if (!chosen_) {
      fmt::print(stderr, "{}", app_.help());
      return 2;
    }
    if (app_.got_subcommand("train") || app_.got_subcommand("sample")) share_the_work();
    if (threads_) set_thread_count(*threads_);
    set_precision(parse_precision(precision_));
    const DeviceScope scope(device_of_rank(device_));
    require(precision() == Precision::f32 || default_device() == Device::cuda,
            "--precision {} needs --device cuda", precision());
    chosen_();
    return 0;
  }

 private:
  // Processes that were given different jobs, as in a sweep, must not quietly do one together.
  void share_the_work() const {
    join_ranks();
    std::string job;
    for (const CLI::Option* option : app_.get_subcommands()[0]->parse_order()) {
      if (option->get_name() != "--device" && option->get_name() != "--threads")
        job += fmt::format("{} {}\n", option->get_name(), option->results());
    }
    require(ranks_agree(job),
            "the ranks were given different commands: set LEHR_RANKS=0 for each to work by itself");
  }

  bool is_command(const std::string& word) {
    return word == "--version" || app_.get_subcommand_no_throw(word) != nullptr;
  }

  CLI::App& add_command(const std::string& name, const std::string& summary,
                        const std::function<void()>& action) {
    CLI::App& command = *app_.add_subcommand(name, summary)->callback([this, action] { chosen_ = action; });
    command.add_option("--device", device_, "cpu, cuda, cuda:N, or reference for plain loops")
        ->capture_default_str();
    command.add_option("--precision", precision_, "Of a GPU's products and convolutions: f32, tf32 or bf16")
        ->capture_default_str();
    command.add_option("--threads", threads_, "By default, the cores that this process may use");
    if (name != "train") command.add_option("--seed", seed_, "Decides the random numbers, if any are drawn");
    return command;
  }

  static void add_model(CLI::App& command, auto& model) {
    command.add_option("MODEL", model, "A run folder, a .safetensors file or a shipped model's name")
        ->required();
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

  static void add_reading(CLI::App& command, DataOptions& reading) {
    for (const Setting& setting : settings_of(reading)) add_setting(command, setting)->group("Reading");
  }

  static void add_model_and_input(CLI::App& command, ModelCommand& fields) {
    add_model(command, fields.model);
    command.add_option("--in", fields.in, "A file, a folder of images or a built-in set")->required();
    add_reading(command, fields.reading);
  }

  static void add_class(CLI::App& command, std::string& label) {
    command.add_option("--class", label, "By name, for a model trained with --conditional; by default any");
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
      for (const CLI::Option* option : command.parse_order()) train_.given.insert(option->get_single_name());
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
    CLI::App& command = add_command("sample", "Draw samples from a model, or from the product of several",
                                    [this] { run_sample(sample_, Key(seed_)); });
    add_model(command, sample_.models);
    command.add_option("-n", sample_.count, "How many")->capture_default_str();
    command.add_option("--out", sample_.out, kExamplesHelp)->capture_default_str();
    command.add_option("--sampler", sample_.sampler, "`lehr zoo` lists them; by default the model decides");
    command.add_option("--steps", sample_.steps, "Stretch the whole schedule to this many steps");
    command.add_option("--leapfrogs", sample_.leapfrogs, "In a step of hmc")->capture_default_str();
    add_class(command, sample_.label);
    command.add_option("--weights", sample_.weights, "Of the models' energies, with commas between")
        ->delimiter(',')
        ->allow_extra_args(false);
    command.add_option("--temperature", sample_.temperature, "Divides the energy")->capture_default_str();
    command.add_flag("--profile", sample_.profile, "Print the time that each kernel took");
  }

  void add_energy() {
    CLI::App& command =
        add_command("energy", "Compute the energy of each example", [this] { run_energy(energy_); });
    add_model_and_input(command, energy_);
    command.add_option("--out", energy_.out, kScoresHelp);
    command.add_option("--gradient", energy_.gradient, "A .npy file for each energy's gradient");
    command.add_option("--sigma", energy_.sigma,
                       "The noise level, for a noise-conditioned model; 0.1 by default");
    add_class(command, energy_.label);
  }

  void add_denoise() {
    CLI::App& command = add_command("denoise", "Remove Gaussian noise", [this] { run_denoise(denoise_); });
    add_model_and_input(command, denoise_);
    command.add_option("--out", denoise_.out, kExamplesHelp)->required();
    command.add_option("--sigma", denoise_.sigma,
                       "The noise's deviation, where white or a column's deviation is 1. No model needs it");
  }

  void add_inpaint() {
    CLI::App& command = add_command("inpaint", "Fill in hidden pixels or cells",
                                    [this] { run_inpaint(inpaint_, Key(seed_)); });
    add_model_and_input(command, inpaint_);
    command
        .add_option("--mask", inpaint_.mask,
                    "Not black or 0 where values are to be filled in: one for all, or one each")
        ->required();
    command.add_option("--out", inpaint_.out, kExamplesHelp)->required();
    command.add_option("-n", inpaint_.count, "Completions of each example")->capture_default_str();
    command.add_option("--steps", inpaint_.steps, "Stretch the whole schedule to this many steps");
    add_class(command, inpaint_.label);
  }

  void add_outliers() {
    CLI::App& command =
        add_command("outliers", "Score how strange each example is", [this] { run_outliers(outliers_); });
    add_model_and_input(command, outliers_);
    command.add_option("--out", outliers_.out, kScoresHelp);
    command.add_option("--score", outliers_.score,
                       "denoising, gradient or energy; by default the model decides");
    command.add_option(
        "--outlier-class", outliers_.outlier_class,
        "The label of the true outliers, for the AUROC: by default 1, or else the rarer of two");
  }

  void add_eval() {
    CLI::App& command =
        add_command("eval", "Measure models against data", [this] { run_eval(eval_, Key(seed_)); });
    add_model(command, eval_.models);
    command.add_option("--data", eval_.data, "Examples to compare with, best not trained on")->required();
    command.add_option("--training-data", eval_.training_data,
                       "Where to look for copies, and what the classifier learns from; by default --data");
    command.add_option("--out", eval_.out, "A new or empty folder; by default one under runs/");
    command.add_option("--only", eval_.only, "Some of the measures, with commas between")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->check(CLI::IsMember({"denoising", "samples", "log-z"}));
    command.add_option("--sigma", eval_.sigmas, "The noise levels to denoise, with commas between")
        ->delimiter(',')
        ->allow_extra_args(false);
    command.add_option("-n", eval_.count, "Samples to draw")->capture_default_str();
    command.add_option("--sampler", eval_.sampler, "By default each model decides");
    command.add_option("--steps", eval_.steps, "Of the sampler");
    command.add_option("--ais-steps", eval_.ais_steps,
                       "Temperatures in the estimates of log Z: 1000, or 100 for a network on images");
    command.add_option("--ais-chains", eval_.ais_chains, "Chains in them: 512, or 8 for a network on images");
    add_reading(command, eval_.reading);
  }

  void add_bench(void (*bench)(const BenchCommand&)) {
    CLI::App& command =
        add_command("bench", "Time ops and steps on this machine", [this, bench] { bench(bench_); });
    command.add_option("SUITE", bench_.suites, "steps, ops or both (the default)")
        ->check(CLI::IsMember({"steps", "ops"}));
    command
        .add_option("--case", bench_.cases,
                    "Steps to time, as MODEL:WIDTH:EXAMPLE:BATCH[:LOSS], such as resnet12:16:32x32x1:128")
        ->allow_extra_args(false);
    command.add_option("--seconds", bench_.seconds, "How long to time each step")->capture_default_str();
    command.add_option("--json", bench_.json, "Also write the results to this file");
  }

  CLI::App app_{"Energy-based models, trained by denoising score matching"};
  std::function<void()> chosen_;
  std::string device_ = "cpu";
  std::string precision_ = "f32";
  std::optional<int> threads_;
  int64_t seed_ = 0;
  Recipe flags_;
  std::optional<double> sigma_;
  TrainCommand train_;
  SampleCommand sample_;
  EnergyCommand energy_;
  DenoiseCommand denoise_;
  InpaintCommand inpaint_;
  OutliersCommand outliers_;
  EvalCommand eval_;
  BenchCommand bench_;
};

void complain(std::string message) {
  std::ranges::replace_if(message, [](unsigned char letter) { return letter < ' '; }, ' ');
  tell(fmt::format("lehr: {}{}", ranks().is_first() ? "" : fmt::format("rank {}: ", ranks().rank), message));
}

int failure(const std::string& message, int status) {
  // The first rank usually meets the same trouble, and then ends the others before they repeat it.
  if (!ranks().is_first()) std::this_thread::sleep_for(std::chrono::seconds(3));
  complain(message);
  leave_ranks(status);
  return status;
}

int run(int argc, const char* const* argv, void (*bench)(const BenchCommand&), const std::string& own_model) {
  // Past a limit on file size, a write then fails with a message, as it does on a full disk.
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    const int status = CommandLine(bench, own_model).run(argc, argv);
    require(std::fflush(stdout) == 0, "cannot write to standard output");
    leave_ranks(0);
    return status;
  } catch (const CLI::ParseError& error) {
    return failure(fmt::format("{} (see --help)", error.what()), 2);
  } catch (const Interrupted& stop) {
    if (ranks().is_first()) complain(stop.what());
    leave_ranks(0);
    return 128 + stop.signal;
  } catch (const std::bad_alloc&) {
    return failure(fmt::format("out of memory: the limit is {:.2f} GB", gigabytes(memory_limit())), 1);
  } catch (const std::exception& error) {
    return failure(error.what(), 1);
  }
}

}  // namespace

int run_command_line(int argc, const char* const* argv, void (*bench)(const BenchCommand&)) {
  return run(argc, argv, bench, "");
}

int run_training_program(int argc, const char* const* argv, const EnergyKind& energy) {
  if (std::ranges::count(registered_energies(), energy.name, &EnergyKind::name) == 0) register_energy(energy);
  return run(argc, argv, nullptr, energy.name);
}

}  // namespace lehr
