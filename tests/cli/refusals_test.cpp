#include <support/data_files.h>

namespace lehr::testing {
namespace {

TEST_CASE("a wrong shape, flag, name or file gives one clear line and a non-zero exit, and leaves nothing") {
  const TempFolder folder;
  put(folder / "images.npy", npy_of(ramp({3, 8, 8})));
  put(folder / "large.npy", npy_of(ramp({3, 9, 9})));
  put(folder / "table.csv", "x,y\n1,2\n3,5\n");
  put(folder / "book.xls", "text");
  put(folder / "empty.npy", "");
  succeeds(folder, "head -c 5000 \"$LEHR_TEST_BIN\"/../share/lehr/fashion-mnist/test-images* > cut.gz");
  succeeds(folder, "lehr train --data images.npy --model mlp --steps 1 --preview 0 --out m");

  for (const auto& [arguments, text] : std::vector<std::pair<std::string, std::string>>{
           {"trian", "trian"},
           {"train --stepz 3", "--stepz"},
           {"train --steps many", "--steps"},
           {"train --lr 0,001", "--lr must be a number"},
           {"train --clip ''", "--clip is empty"},
           {"train --flip=maybe", "--flip must be true or false"},
           {"train --model resnet6 --depth 2", "--depth does not apply"},
           {"train --resume m --sampler langevin", "use noise-langevin"},
           {"sample m --class ''", "--class is empty"},
           {"sample m --leapfrogs 3", "--leapfrogs does not apply"},
           {"sample m --temperature 0,5", "--temperature must be a number"},
           {"eval m --data images.npy --only denoising -n 5", "-n does not apply"},
           {"train --steps 0", "steps must be from 1"},
           {"train --lr nan", "--lr must be a number"},
           {"train --lr 0", "--lr must be a positive number"},
           {"train --held-out 1", "held-out must be"},
           {"train --threads 0", "thread count"},
           {"train --device tpu", "unknown device 'tpu'"},
           {"train --model resnet5", "unknown model 'resnet5'"},
           {"train --loss dsm", "give it with --sigma"},
           {"train --model resnet6 --loss ncdsm", "which resnet6 is not"},
           {"train --loss sm", "up to 64 dimensions, not 784"},
           {"train convnet --bias-free --loss ssm", "needs a smooth energy"},
           {"train --data images.npy --conditional", "--conditional needs labels"},
           {"train --weight-decay 0.1", "use --optimizer adamw"},
           {"train slow", "unknown recipe 'slow'"},
           {"train paper-cifar10", "needs --data"},
           {"train --data ''", "--data is empty"},
           {"train --data moon", "the built-in sets are fashion-mnist, moons"},
           {"train --data absent.npy", "absent.npy: No such file"},
           {"train --data empty.npy", "empty.npy: the file is empty"},
           {"train --data book.xls", "not a file that lehr reads"},
           {"train --data m", "this is a run folder"},
           {"train --data cut.gz",
            "cut.gz: the file is cut short in its data: expected 784016 bytes but found"},
           {"train --data table.csv --model resnet6", "needs images"},
           {"train --data table.csv --flip", "--flip is for images"},
           {"train --data table.csv --size 8", "--size is for images"},
           {"train --data images.npy --key x", "--key chooses an array"},
           {"train --data images.npy --init m --width 5", "so it cannot start"},
           {"train --resume absent", "absent is not a run folder"},
           {"train --resume m --lr 1", "cannot take --lr"},
           {"sample", "MODEL"},
           {"sample absent", "the shipped models are fashion-mdsm"},
           {"sample m m --weights 1", "2 models but 1 --weights"},
           {"sample fashion-unet --sampler langevin", "this model is noise-conditioned"},
           {"energy fashion-mdsm --in images.npy --sigma 1", "--sigma is for noise-conditioned models"},
           {"eval m --data images.npy --out m", "not an empty folder"},
           {"sample table.csv", "table.csv: this is not a safetensors file"},
           {"sample m -n 0", "-n must be at least 1"},
           {"sample m -n 99999999999", "out of memory"},
           {"sample m --out a.gif", "must end in .png or .npy"},
           {"sample m --out absent/a.png", "its folder does not exist"},
           {"energy m --in large.npy", "takes images of 8×8, but each example is 9×9"},
           {"energy m --in large.npy --size 9", "--size is 9×9, but the model takes"},
           {"energy m --in table.csv", "the model takes examples of shape [8, 8, 1]"},
           {"denoise m --in images.npy --out ./images.npy", "also uses it"},
           {"energy m --in images.npy --out m/metrics.csv", "also uses it"},
           {"denoise m --in images.npy --out m/", "the folder is not empty"},
       }) {
    check_fails(folder, "lehr " + arguments, text);
  }
  check_fails(folder, "LEHR_FASHION_MNIST=absent lehr train --data fashion-mnist",
              "package dataset-fashion-mnist");
  check_fails(folder, "lehr energy m --in images.npy > /dev/full", "cannot write");
  CHECK_FALSE(std::filesystem::exists(folder / "runs"));
}

TEST_CASE("training never overwrites an earlier run, or anything else") {
  const TempFolder folder;
  const std::string train = "lehr train --data moons --width 4 --steps 2 --preview 0";
  succeeds(folder, train);
  const std::string first = contents_of(folder / "runs/table/model.safetensors");
  CHECK(succeeds(folder, train + " --seed 1") == "model      runs/table-2/model.safetensors\n");
  check_fails(folder, train + " --seed 1 --out runs/table", "continue that run with --resume");
  CHECK(contents_of(folder / "runs/table/model.safetensors") == first);
  put(folder / "mine/notes.partial", "mine");
  check_fails(folder, train + " --out mine", "not an empty folder");
}

TEST_CASE("a diverged run stops and names the step, and a diverged sampler draws nothing") {
  const TempFolder folder;
  check_fails(folder, "lehr train table --data moons --lr 1e20 --checkpoint-every 1 --out r",
              "not finite at step 2");
  CHECK(read_safetensors(folder / "r/checkpoint.safetensors").tensors.at("steps").item() == 1);
  check_fails(folder, "lehr sample r -n 2", "the sampler diverged");
  CHECK_FALSE(std::filesystem::exists(folder / "samples.png"));
}

}  // namespace
}  // namespace lehr::testing
