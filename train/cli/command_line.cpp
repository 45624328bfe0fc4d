#include <lehr/train/cli/command_line.h>

#include <fmt/ranges.h>
#include <lehr/models/named.h>
#include <lehr/ops/memory_limit.h>
#include <lehr/train/cli/commands.h>
#include <lehr/train/cli/flags.h>
#include <lehr/train/cli/terminal.h>
#include <lehr/train/recipes/settings.h>
#include <lehr/train/run/signals.h>

#include <thread>

namespace lehr {
namespace {

constexpr const char* kExamplesHelp = "A .png, .npy, .csv or .tsv file, or FOLDER/ for one PNG each";
constexpr const char* kScoresHelp = "A .npy or .csv file; by default, CSV on standard output";

class CommandLine {
 public:
  CommandLine(void (*bench)(const BenchCommand&), const std::string& own_model) {
    train_.default_model = own_model;
    app_.set_version_flag("--version", "lehr " LEHR_VERSION);
    app_.require_subcommand(0, 1);
    add_train();
    add_sample();
    add_energy();
    add_density();
    add_denoise();
    add_inpaint();
    add_impute();
    add_outliers();
    add_eval();
    add_command("zoo", "List the models, recipes, energies, objectives, samplers and data", run_zoo);
    add_command("check", "Check every op and its derivatives on this machine", run_check);
    if (bench != nullptr) add_bench(bench);
  }

  int run(int argc, const char* const* argv) {
    std::vector<const char*> words(argv, argv + argc);
    if (!train_.default_model.empty() && (argc < 2 || !is_command(argv[1])))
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
    if (threads_) set_thread_count(static_cast<int>(std::clamp<int64_t>(*threads_, -1, 1 << 30)));
    set_precision(parse_precision(precision_));
    const DeviceScope scope(device_of_rank(device_));
    require(precision() == Precision::f32 || default_device() == Device::cuda,
            "--precision {} needs --device cuda", precision());
    const Listening listening(terminal_listener());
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
    add_flag(command, "--device", device_, "cpu, cuda, cuda:N, or reference for plain loops");
    add_flag(command, "--precision", precision_, "Of a GPU's products and convolutions: f32, tf32 or bf16");
    add_flag(command, "--threads", threads_, "By default, the cores that this process may use");
    if (name != "train") add_flag(command, "--seed", seed_, "Decides the random numbers, if any are drawn");
    return command;
  }

  // With what all commands share.
  template <class Request>
  const Request& completed(Request& request) const {
    if constexpr (requires { request.seed; }) request.seed = seed_;
    if constexpr (requires { request.reading; }) apply_settings(request.reading, reading_);
    return request;
  }

  template <class Request>
  CLI::App& add_request(const std::string& name, const std::string& summary, Request& request) {
    CLI::App& command =
        add_command(name, summary, [this, &request] { run_command(this->completed(request)); });
    constexpr const char* kModelHelp = "A run folder, a .safetensors file or a shipped model's name";
    if constexpr (requires { request.models; })
      command.add_option("MODEL", request.models, kModelHelp)->required();
    if constexpr (std::derived_from<Request, FileRequest>) {
      command.add_option("MODEL", request.model, kModelHelp)->required();
      add_flag(command, "--in", request.in, "A file, a folder of images or a built-in set")->required();
    }
    if constexpr (requires { request.reading; }) add_flags(command, reading_settings(), reading_, "Reading");
    if constexpr (requires { request.label; })
      add_flag(command, "--class", request.label,
               "By name, for a model trained with --conditional; by default any");
    if constexpr (requires { request.profile; })
      command.add_flag("--profile", request.profile, "Print the time that each kernel took");
    return command;
  }

  void add_train() {
    CLI::App& command = add_request("train", "Train an energy-based model", train_);
    command.add_option("RECIPE", train_.recipe,
                       "A built-in name or a TOML file; by default the data's shape decides");
    add_flag(command, "--out", train_.out, "A new or empty folder; by default one under runs/");
    add_flag(command, "--resume", train_.resume, "Continue the run in this folder; with --steps, extend it");
    add_flags(command, recipe_settings(), train_.settings);
    command.parse_complete_callback([this, &command] {
      require(command.count("RECIPE") == 0 || !train_.recipe.empty(), "RECIPE is empty");
      if (command.count("--device") > 0) train_.machine["device"] = device_;
      if (command.count("--precision") > 0) train_.machine["precision"] = precision_;
      if (threads_) train_.machine["threads"] = std::to_string(*threads_);
    });
  }

  void add_sample() {
    CLI::App& command =
        add_request("sample", "Draw samples from a model, or from the product of several", sample_);
    add_flag(command, "-n", sample_.count, "How many");
    add_flag(command, "--out", sample_.out, kExamplesHelp);
    add_flag(command, "--sampler", sample_.sampling.sampler,
             "`lehr zoo` lists them; by default the model decides");
    add_flag(command, "--steps", sample_.sampling.steps, "Stretch the whole schedule to this many steps");
    add_flag(command, "--weights", sample_.weights, "Of the models' energies, with commas between");
    add_flag(command, "--temperature", sample_.temperature, "Divides the energy");
    Options of_samplers;
    gather_options(registered_samplers(), of_samplers);
    add_flags(command, of_samplers, sample_.sampling.options);
  }

  void add_energy() {
    CLI::App& command = add_request("energy", "Compute the energy of each example", energy_);
    add_flag(command, "--out", energy_.out, kScoresHelp);
    add_flag(command, "--gradient", energy_.gradient, "A .npy file for each energy's gradient");
    add_flag(command, "--sigma", energy_.sigma,
             "The noise level, for a noise-conditioned model; 0.1 by default");
  }

  void add_density() {
    CLI::App& command = add_request("density", "Compute log p of each example, in nats", density_);
    add_flag(command, "--out", density_.out, kScoresHelp);
    add_flag(command, "--sigma", density_.sigma,
             "Smooth the density by noise of this level; by default the weakest that the model can bear");
  }

  void add_denoise() {
    CLI::App& command = add_request("denoise", "Remove Gaussian noise", denoise_);
    add_flag(command, "--out", denoise_.out, kExamplesHelp)->required();
    add_flag(command, "--sigma", denoise_.sigma,
             "The noise's standard deviation, where white or a column's own is 1. No model needs it");
  }

  void add_inpaint() {
    CLI::App& command = add_request("inpaint", "Fill in hidden pixels or cells", inpaint_);
    add_flag(command, "--mask", inpaint_.mask,
             "Not black or 0 where values are to be filled in: one for all, or one each")
        ->required();
    add_flag(command, "--out", inpaint_.out, kExamplesHelp)->required();
    add_flag(command, "-n", inpaint_.count, "Completions of each example");
    add_flag(command, "--steps", inpaint_.steps, "Stretch the whole schedule to this many steps");
  }

  void add_impute() {
    CLI::App& command =
        add_request("impute", "Fill in a table's missing values: empty cells, NA and NaN", impute_);
    add_flag(command, "--out", impute_.out, "A .csv, .tsv or .npy file")->required();
    add_flag(command, "-n", impute_.count,
             "Draw this many completions of each row, instead of the best estimate");
  }

  void add_outliers() {
    CLI::App& command =
        add_request("outliers", "Detect anomalies: score how strange each example is", outliers_);
    command.get_option("MODEL")->required(false)->description(
        "Of ordinary examples; without one, a table is learnt and its own rows ranked");
    command.parse_complete_callback([this, &command] {
      require(command.count("MODEL") == 0 || !outliers_.model.empty(), "MODEL is empty");
    });
    add_flag(command, "--out", outliers_.out, kScoresHelp);
    add_flag(command, "--score", outliers_.score, "denoising, gradient or energy; by default a combination");
    add_flag(command, "--outlier-class", outliers_.outlier_class,
             "The label of the true outliers, for the AUROC: by default 1, or else the rarer of two");
  }

  void add_eval() {
    CLI::App& command = add_request("eval", "Measure models against data", eval_);
    add_flag(command, "--data", eval_.data, "Examples to compare with, best not trained on")->required();
    add_flag(command, "--training-data", eval_.training_data,
             "Where to look for copies, and what the classifier learns from; by default --data");
    add_flag(command, "--out", eval_.out, "A new or empty folder; by default one under runs/");
    add_flag(command, "--only", eval_.only,
             "Some of denoising, samples, likelihood and log-z, with commas between");
    add_flag(command, "--sigma", eval_.sigmas, "The noise levels to denoise, with commas between");
    add_flag(command, "-n", eval_.count, "Samples to draw; 1000 by default");
    add_flag(command, "--sampler", eval_.sampler, "By default each model decides");
    add_flag(command, "--steps", eval_.steps, "Of the sampler");
    add_flag(command, "--ais-steps", eval_.ais_steps,
             "Temperatures in the estimates of log Z: 1000, or 100 for a network on images");
    add_flag(command, "--ais-chains", eval_.ais_chains, "Chains in them: 512, or 8 for a network on images");
  }

  void add_bench(void (*bench)(const BenchCommand&)) {
    CLI::App& command =
        add_command("bench", "Time ops and steps on this machine", [this, bench] { bench(bench_); });
    command.add_option("SUITE", bench_.suites, "steps, ops or both (the default)")
        ->check(CLI::IsMember({"steps", "ops"}));
    add_flag(command, "--case", bench_.cases,
             "Steps to time, as MODEL:WIDTH:EXAMPLE:BATCH[:LOSS], such as resnet12:16:32x32x1:128");
    add_flag(command, "--seconds", bench_.seconds, "How long to time each step");
    add_flag(command, "--json", bench_.json, "Also write the results to this file");
  }

  CLI::App app_{"Energy-based models (EBMs), trained by denoising score matching"};
  std::function<void()> chosen_;
  std::string device_ = "cpu";
  std::string precision_ = "f32";
  std::optional<int64_t> threads_;
  int64_t seed_ = 0;
  Settings reading_;
  TrainingRequest train_;
  SamplingRequest sample_;
  EnergyRequest energy_;
  DensityRequest density_;
  DenoisingRequest denoise_;
  InpaintingRequest inpaint_;
  ImputingRequest impute_;
  OutlierRequest outliers_;
  EvaluationRequest eval_;
  BenchCommand bench_;
};

std::string resume_command(const Path& run) {
  return shell_word(program_invocation_name) + " train --resume " +
         shell_word(run.string().starts_with('-') ? "." / run : run);
}

void complain(std::string message) {
  std::ranges::replace_if(message, [](unsigned char letter) { return letter < ' '; }, ' ');
  tell(fmt::format("lehr: {}{}", ranks().is_first() ? "" : fmt::format("rank {}: ", ranks().rank), message));
}

int failure(const std::string& message, int status) {
  // The first rank usually meets the same trouble, and then ends the others before they repeat it.
  if (!ranks().is_first()) std::this_thread::sleep_for(std::chrono::seconds(3));
  complain(with_flags(message));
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
  } catch (const UnreadableValue& error) {
    return failure(error.what(), 2);
  } catch (const Interrupted& stop) {
    if (ranks().is_first())
      complain(fmt::format("{}. To continue: {}", stop.what(), resume_command(stop.run)));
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
