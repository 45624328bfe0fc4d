#include <support/data_files.h>

#include <random>

namespace lehr::testing {
namespace {

namespace fs = std::filesystem;

// 38 images are left for training, so an epoch is 19 steps.
const std::string kTrain =
    "lehr train --data data.npy --patch 4 --flip --model mlp --loss mdsm --width 8 --batch 2 --preview 0";
const std::string kLong = kTrain + " --steps 8000 --threads 1";

struct Workspace : TempFolder {
  Workspace() { put(*this / "data.npy", npy_of(ramp({40, 6, 6}))); }

  // Starts the command, and once the file exists runs `then`, in which $! is the command's process.
  Outcome during(const std::string& command, const std::string& file, const std::string& then) const {
    return run_program(*this, fmt::format("{} & while [ ! -e {} ] && kill -0 $!; do sleep 0.002; done; {}",
                                          command, file, then));
  }

  int64_t saved_steps(const std::string& run) const {
    return read_safetensors(*this / run / "checkpoint.safetensors").tensors.at("steps").values<int64_t>()[0];
  }

  void check_same(const std::string& run, const std::string& other) const {
    for (const std::string file : {"model.safetensors", "checkpoint.safetensors", "metrics.csv"})
      CHECK_MESSAGE((contents_of(*this / run / file) == contents_of(*this / other / file)), file, " differs");
    for (const auto& entry : fs::directory_iterator(*this / run))
      CHECK(entry.path().extension() != ".partial");
  }
};

TEST_CASE("however a run is stopped, resuming ends with the same bytes") {
  const Workspace folder;
  succeeds(folder, kLong + " --out whole");

  INFO("killed before its first checkpoint");
  folder.during(kLong + " --checkpoint-every 0 --out early", "early/recipe.toml", "kill -9 $!; wait");
  REQUIRE_FALSE(fs::exists(folder / "early/checkpoint.safetensors"));
  succeeds(folder, "cd early; lehr train --resume .");
  folder.check_same("early", "whole");

  // With a checkpoint at every epoch's end, most of the time goes to writing them.
  INFO("killed again and again, and resumed exactly at an epoch's end");
  folder.during(kLong + " --checkpoint-every 19 --out often", "often/model.safetensors", "kill -9 $!; wait");
  std::mt19937 random(6);
  for (int kill = 0; kill < 8; ++kill) {
    run_program(folder, fmt::format("lehr train --resume often & sleep 0.{:03}; kill -9 $!; wait",
                                    20 + random() % 80));
    CHECK(folder.saved_steps("often") % 19 == 0);
  }
  succeeds(folder, "lehr train --resume often --checkpoint-every 0");
  folder.check_same("often", "whole");

  INFO("asked to stop");
  for (const auto& [signal, status] : {std::pair{"INT", 130}, {"TERM", 143}, {"HUP", 129}}) {
    const std::string run = fmt::format("it's {}", signal);
    const Outcome stopped =
        folder.during(fmt::format("{} --checkpoint-every 0 --out \"{}\"", kLong, run),
                      fmt::format("\"{}/metrics.csv\"", run),
                      fmt::format("sleep 0.02; kill -{0} $!; kill -{0} $!; wait $!", signal));
    CHECK(stopped.status == status);
    CHECK(stopped.err.find(fmt::format("saved after step {}.", folder.saved_steps(run))) !=
          std::string::npos);
    succeeds(folder, stopped.err.substr(stopped.err.find("lehr train --resume")));
    folder.check_same(run, "whole");
  }
}

TEST_CASE("two processes cannot share a run folder") {
  const Workspace folder;
  const Outcome second =
      folder.during(kTrain + " --steps 100000000 --out r", "r/metrics.csv",
                    "timeout 20 lehr train --resume r; status=$?; kill -9 $!; wait; exit $status");
  CHECK(second.status == 1);
  CHECK(second.err.find("another process is training in r") != std::string::npos);
}

TEST_CASE("a write that fails half way leaves the last checkpoint whole") {
  const Workspace folder;
  succeeds(folder, kTrain + " --depth 40 --steps 5 --out r; cp -r r spared");
  check_fails(folder, "ulimit -f 20; lehr train --resume r --steps 9",
              "cannot write r/checkpoint.safetensors");
  CHECK(folder.saved_steps("r") == 5);
  succeeds(folder, "lehr train --resume r && lehr train --resume spared --steps 9");
  folder.check_same("r", "spared");
}

TEST_CASE("moved data is accepted, but changed data, a changed recipe and a damaged checkpoint are not") {
  const Workspace folder;
  succeeds(folder, kTrain + " --steps 5 --out r; mv data.npy moved.npy");
  put(folder / "data.npy", npy_of(ramp({40, 6, 6}, 1)));
  check_fails(folder, "lehr train --resume r --steps 8", "the data has changed");
  succeeds(folder, "lehr train --resume r --steps 8 --data moved.npy");
  CHECK(folder.saved_steps("r") == 8);
  check_fails(folder, "lehr train --resume r --steps 7", "already taken 8 steps");
  check_fails(folder, "cp -r r e; sed -i 's/^batch.*/batch = 3/' e/recipe.toml; lehr train --resume e",
              "saved with batch = 2");
  check_fails(folder,
              R"(cp -r r n; sed -i 's/"lehr_format":"3"/"lehr_format":"4"/' n/check*; lehr train --resume n)",
              "n/checkpoint.safetensors: its format is version 4");
  check_fails(folder, "truncate -s -1 r/check*; lehr train --resume r",
              "r/checkpoint.safetensors: the file is cut short");
  check_fails(folder, "rm r/check*; lehr train --resume r", "is missing");
}

TEST_CASE("a finished run starts a new one, which then no longer needs it") {
  const Workspace folder;
  succeeds(folder, kTrain + " --steps 50 --out first");
  succeeds(folder, "lehr train --data data.npy --init first --lr 1e-12 --steps 2 --preview 0 --out second");
  const Tensor x = uniform({3, 4, 4, 1}, Key(1));
  CHECK_CLOSE(load_model(folder / "second")(x), load_model(folder / "first")(x), 1e-6);
  succeeds(folder, "rm -r first; lehr train --resume second --steps 4");
  CHECK(folder.saved_steps("second") == 4);
}

TEST_CASE("a run finishes even if its program is replaced meanwhile") {
  const Workspace folder;
  succeeds(folder, R"(mkdir bin; cp "$LEHR_TEST_BIN/lehr" bin/)");
  const std::string train = "bin/lehr train table --data moons --width 8 --steps 8000 --preview 4 --out r";
  CHECK(folder.during(train, "r/recipe.toml", "rm bin/lehr; wait $!").status == 0);
}

TEST_CASE("a run folder of each version can be extended") {
  const Workspace folder;
  for (const std::string version : {"version-1", "version-2", "version-3"}) {
    fs::copy(fixture(version), folder / version);
    const Outcome outcome = run_program(folder, "lehr train --steps 12 --resume " + version);
    CHECK(outcome.err.find("resuming after step 10") != std::string::npos);
    CHECK(folder.saved_steps(version) == 12);
  }
}

TEST_CASE("the chains of contrastive divergence are resumed too") {
  const Workspace folder;
  const std::string train =
      "lehr train rbm --data moons --batch 4 --chain-steps 2 --steps 4000 --threads 1 --preview 0 ";
  succeeds(folder, train + "--out whole");
  folder.during(train + "--checkpoint-every 7 --out cut", "cut/model.safetensors", "kill -9 $!; wait");
  CHECK(folder.saved_steps("cut") < 4000);
  succeeds(folder, "lehr train --resume cut --checkpoint-every 0");
  folder.check_same("cut", "whole");
}

}  // namespace
}  // namespace lehr::testing
