#include <support/data_files.h>

namespace lehr::testing {
namespace {

// SGD, since Adam magnifies the rounding of a gradient that is nearly zero.
const std::string kTrain =
    "lehr train --data data.npy --labels labels.npy --conditional --patch 8 --flip --width 4 --depth 2 "
    "--batch 7 "
    "--optimizer sgd --preview 0 ";

struct Job : TempFolder {
  Job() {
    put(*this / "data.npy", npy_of(ramp({20, 10, 10})));
    put(*this / "labels.npy", npy_of(ramp({20})));
  }

  static std::string on(int ranks) { return fmt::format("\"$LEHR_MPIRUN\" -n {} ", ranks); }

  Tensor checkpoint(const std::string& run) const {
    Tensors values;
    for (const auto& [name, value] : read_safetensors(*this / run / "checkpoint.safetensors").tensors) {
      if (name != "steps") values.push_back(reshape(value, {-1}));
    }
    return concat(values, 0);
  }

  // Starts a long run on two ranks, and sends a signal to the one that does not write.
  Outcome signal_second_rank(const std::string& signal) const {
    return run_program(*this,
                       on(2) + "sh -c 'echo $$ > pid-${PMI_RANK:-$OMPI_COMM_WORLD_RANK}; exec " + kTrain +
                           "--steps 100000 --checkpoint-every 5 --out r' & "
                           "while [ ! -e r/model.safetensors ] && kill -0 $!; do sleep 0.01; done; kill -" +
                           signal + " $(cat pid-1); wait $!");
  }
};

TEST_CASE("two and three ranks train the model that one does, and resume as another number") {
  if (!has_mpi()) return;
  const Job job;
  succeeds(job, kTrain + "--steps 6 --out one");
  CHECK(succeeds(job, Job::on(2) + kTrain + "--steps 6 --out two") == "model      two/model.safetensors\n");
  succeeds(job, Job::on(3) + kTrain + "--steps 6 --accumulate 2 --out three");
  CHECK_CLOSE(job.checkpoint("two"), job.checkpoint("one"), 1e-5);
  CHECK_CLOSE(job.checkpoint("three"), job.checkpoint("one"), 1e-5);

  succeeds(job, "lehr train --resume one --steps 9 && " + Job::on(3) + "lehr train --resume two --steps 9");
  CHECK_CLOSE(job.checkpoint("two"), job.checkpoint("one"), 1e-5);
}

TEST_CASE("ranks share the chains of contrastive divergence, and the samples") {
  if (!has_mpi()) return;
  const Job job;
  const std::string train =
      "lehr train rbm --data moons --batch 7 --steps 5 --optimizer sgd --preview 0 --out ";
  succeeds(job, train + "one && " + Job::on(2) + train + "two");
  CHECK_CLOSE(job.checkpoint("two"), job.checkpoint("one"), 1e-4);

  const std::string draw = "lehr sample fashion-unet -n 5 --sampler noise-langevin --steps 4 --out ";
  succeeds(job, draw + "one.npy && " + Job::on(3) + draw + "three.npy");
  CHECK_CLOSE(tensor(read_npy_file(job / "three.npy").values()),
              tensor(read_npy_file(job / "one.npy").values()), 1e-3);
}

TEST_CASE("whatever stops one rank stops all, and leaves a checkpoint to resume from") {
  if (!has_mpi()) return;
  for (const std::string signal : {"KILL", "TERM"}) {
    const Job job;
    const Outcome outcome = job.signal_second_rank(signal);
    CHECK(outcome.status != 0);
    CHECK((outcome.err.find("stopped and saved") != std::string::npos) == (signal == "TERM"));
    const double saved = read_safetensors(job / "r/checkpoint.safetensors").tensors.at("steps").item();
    succeeds(job, fmt::format("lehr train --resume r --steps {}", saved + 1));
  }

  const Job job;
  const Outcome diverged =
      run_program(job, Job::on(2) + "lehr train table --data moons --lr 1e20 --checkpoint-every 1 --out r");
  CHECK(diverged.status != 0);
  CHECK(diverged.err.find("not finite at step 2") != std::string::npos);
  CHECK(read_safetensors(job / "r/checkpoint.safetensors").tensors.at("steps").item() == 1);
  CHECK(run_program(job, Job::on(1) + "lehr train --lr 1 : -n 1 lehr train --lr 2")
            .err.find("different commands") != std::string::npos);
  succeeds(job,
           "SLURM_STEP_NUM_TASKS=4 lehr zoo && SLURM_STEP_NUM_TASKS=4 LEHR_RANKS=0 lehr sample fashion-unet "
           "-n 1 --steps 1");
  CHECK(run_program(job, Job::on(3) + "lehr train --batch 2").err.find("cannot be shared by 3 ranks") !=
        std::string::npos);
}

}  // namespace
}  // namespace lehr::testing
