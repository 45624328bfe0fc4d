#include <support/data_files.h>
#include <support/known_models.h>

namespace lehr::testing {
namespace {

Tensor read_tensor(const Path& path) {
  const RawArray array = read_npy_file(path);
  return tensor(array.values(), array.shape());
}

double number_after(const std::string& text, const std::string& words) {
  const size_t place = text.find(words);
  REQUIRE_MESSAGE(place != std::string::npos, words, " is not in ", text);
  return std::stod(text.substr(place + words.size()));
}

// Smooth colours with an edge.
Tensor scene(int64_t height, int64_t width) {
  const Tensor down = reshape(linspace(0, 1, height), {height, 1, 1});
  const Tensor across = reshape(linspace(0, 1, width), {1, width, 1});
  return 0.2 + tensor({0.1, 0.2, 0.3}) * across + where(down > 0.4, scalar(0.3), 0);
}

TEST_CASE("tiles give what the whole image does, and a grey model takes colours one by one") {
  const TempFolder folder;
  for (const Architecture& architecture :
       {Architecture{"convnet", {16, 16, 1}, 4, 2},
        {.name = "unet", .example = {16, 16, 1}, .width = 4, .depth = 2, .noise_input = true}}) {
    Model model(architecture, Parameters(Key(0)));
    model.units.fit = Fit::patch;
    save_model(folder / "m", model);
    const Tensor image = uniform({1, 10, 1100, 3}, Key(1));
    write_npy(folder / "in.npy", image);
    succeeds(folder, "lehr denoise m --in in.npy --out out.npy --sigma 0.2");
    const Tensor planes = denoise(model, transpose(image, {3, 1, 2, 0}), 0.2);
    CHECK_CLOSE(read_tensor(folder / "out.npy"), transpose(planes, {3, 1, 2, 0}), 1e-4);
  }
}

TEST_CASE("photo-grey finds the noise by itself, and takes images of any size") {
  const TempFolder folder;
  const Tensor clean = scene(67, 90);
  write_npy(folder / "noisy.npy", clean + 0.1 * normal_like(clean, Key(0)));
  const Outcome outcome = run_program(folder, "lehr denoise photo-grey --in noisy.npy --out out.npy");
  CHECK(number_after(outcome.err, "σ = ") == near(0.1, 0.05));
  CHECK(sqrt(mean(square(read_tensor(folder / "out.npy") - clean))).item() < 0.02);

  // A cut-out: most of it is clear, and flat underneath.
  const Tensor alpha = broadcast_to(cast(reshape(arange(90) < 35, {90, 1}), DType::f32), {67, 90, 1});
  write_png(folder / "cut.png", concat({alpha * (clean + 0.05 * normal_like(clean, Key(1))), alpha}, 2));
  CHECK(number_after(run_program(folder, "lehr denoise photo-grey --in cut.png --out out.png").err, "σ = ") ==
        near(0.05, 0.15));

  put(folder / "odd/dot.png", encode_png(ramp({1, 1, 1})));
  put(folder / "odd/strip.png", encode_png(ramp({3, 41, 4})));
  succeeds(folder, "lehr denoise photo-grey --in odd --out done/");
  CHECK(decode_image(contents_of(folder / "done/strip.png")).shape() == Shape{3, 41, 4});
  check_fails(folder, "lehr denoise photo-grey --in odd --out again/ --sigma 25",
              "divide a level out of 255");
}

TEST_CASE("inpainting fills a photograph's holes with what surrounds them, in several ways") {
  const TempFolder folder;
  const Tensor clean = scene(20, 300);
  const Tensor column = reshape(arange(300, DType::f32), {1, 300, 1});
  const Tensor hole = broadcast_to(abs(abs(column - 150) - 100) < 2, {20, 300, 1});
  write_png(folder / "in.png", where(hole, 1, clean));
  write_png(folder / "mask.png", cast(hole, DType::f32));
  succeeds(folder, "lehr inpaint photo-grey --in in.png --mask mask.png -n 2 --steps 40 --out out/");
  const auto pixels = [&](const char* name) {
    return tensor(decode_image(contents_of(folder / name)).values(), clean.shape());
  };
  const Tensor filled = pixels("out/in-1.png");
  CHECK(where(hole, 0, filled).values() == where(hole, 0, pixels("in.png")).values());
  CHECK((sum(abs(filled / 255 - clean) * hole) / (3 * 6 * 20)).item() < 0.06);
  const Tensor tint = abs(slice(filled / 255 - clean, 2, 0, 1) - slice(filled / 255 - clean, 2, 2, 3));
  CHECK(max(tint).item() < 0.05);
  CHECK(filled.values() != pixels("out/in-2.png").values());

  write_png(folder / "small.png", zeros({5, 5, 1}));
  write_png(folder / "clear.png", zeros({20, 300, 4}));
  check_fails(folder, "lehr inpaint photo-grey --in in.png --mask small.png --out a.png",
              "the mask is 5×5, but in.png is 20×300");
  check_fails(folder, "lehr inpaint photo-grey --in in.png --mask clear.png --out a.png",
              "transparent pixels");
  check_fails(folder, "lehr inpaint photo-grey --in in.png --mask mask.png --out mask.png", "also uses it");
}

TEST_CASE("inpainting takes a mask for each image, and cells of a table") {
  const TempFolder folder;
  put(folder / "in.npy", npy_of(ramp({2, 28, 28})));
  const Tensor hidden = uniform({2, 28, 28}, Key(0)) < 0.3;
  write_npy(folder / "masks.npy", cast(hidden, DType::i64));
  succeeds(folder, "lehr inpaint fashion-mdsm --in in.npy --mask masks.npy --steps 5 --out out.npy");
  const Tensor changed = read_tensor(folder / "out.npy") != read_tensor(folder / "in.npy");
  CHECK(sum(cast(changed & !hidden, DType::f32)).item() == 0);
  CHECK(mean(cast(changed, DType::f32)).item() > 0.2);

  Model model = correlated_gaussian(false);
  model.units.features = {{"x"}, {"y"}};
  save_model(folder / "m", model);
  put(folder / "in.csv", "name,y,x\np,,3.5\n");
  put(folder / "other.csv", "y,x\n0,7\n");
  check_fails(folder, "lehr inpaint m --in in.csv --mask other.csv --out out.csv",
              "a missing value that the mask does not hide");
  put(folder / "mask.csv", "y,x\n1,0\n");
  succeeds(folder, "lehr inpaint m --in in.csv --mask mask.csv -n 2 --steps 20 --out out.csv");
  CHECK(succeeds(folder, "cut -d, -f1,3 out.csv") == "name,x\np,3.5\np,3.5\n");
}

TEST_CASE("the shipped models draw garments as bright as the data, with a dark ground") {
  const TempFolder folder;
  for (const std::string name : {"fashion-mdsm", "fashion-unet"}) {
    succeeds(folder, "lehr sample " + name + " -n 48 --steps 8 --out out.npy");
    const Tensor samples = read_tensor(folder / "out.npy");
    CHECK(std::abs(mean(samples).item() - 0.286) < 3 * 0.126 / std::sqrt(48));
    CHECK(mean(slice(slice(samples, 1, 0, 2), 2, 0, 2)).item() < 0.03);
  }
}

TEST_CASE("outliers are named, and labels give an AUROC") {
  const TempFolder folder;
  Model model = correlated_gaussian(true);
  model.units.features = {{"x"}, {"y"}};
  save_model(folder / "m", model);
  put(folder / "in.csv", "id,x,y,kind\na,1,-1,fine\nb,9,-9,bad\nc,2,0,fine\n");
  CHECK(succeeds(folder, "lehr outliers m --in in.csv --labels kind --out s.csv") ==
        "s.csv\nAUROC 1.0000, with the 1 examples labelled bad as the outliers\n");
  CHECK(succeeds(folder, "tail -n 3 s.csv | sort -t, -k4 -g | cut -d, -f2") == "a\nc\nb\n");
  CHECK(number_after(
            succeeds(folder, "lehr outliers m --in in.csv --labels kind --outlier-class fine --out s.npy"),
            "AUROC") == 0);
  CHECK(read_npy_file(folder / "s.npy").shape() == Shape{3});
  check_fails(folder, "lehr outliers m --in moons --labels s.npy --out s.npy", "also uses it");
}

TEST_CASE("eval gives a true model the entropy of its data, and tells it from a wrong one") {
  const TempFolder folder;
  const Model model = correlated_gaussian(false);
  save_model(folder / "right", model);
  save_model(folder / "wrong",
             Model({.name = "gaussian", .example = {2}, .noise_input = true}, Parameters(Key(0))));
  write_npy(folder / "data.npy", sample(model, 2000, Key(0), 100));
  succeeds(folder, "lehr eval right wrong --data data.npy --ais-steps 100 --steps 50 --out e");
  const std::string json = contents_of(folder / "e/eval.json");
  const std::string right = json.substr(json.find("\"right\""));
  const double entropy = std::log2(2 * M_PI * M_E * 0.8) / 2;
  for (const char* estimate : {"exact", "forward", "reverse"})
    CHECK(number_after(right, fmt::format("\"bits_per_dimension_{}\": ", estimate)) == near(entropy, 0.03));
  CHECK(number_after(right, "\"frechet_distance\": ") < 0.02);
  CHECK(number_after(json.substr(json.find("\"wrong\"")), "\"frechet_distance\": ") > 1);
  CHECK(succeeds(folder, "ls e") == "1-samples.png\n2-samples.png\neval.json\n");
}

TEST_CASE("eval's pictures are not taken for data, but a folder with an eval.json of its own is") {
  const TempFolder folder;
  for (const char* name : {"data/a/1.png", "data/report/samples.png"})
    put(folder / name, encode_png(ramp({4, 4, 1})));
  for (const char* name : {"data/a/eval.json", "data/report/eval.json"}) put(folder / name, "{}");
  CHECK(load_dataset(folder / "data").collection().files == std::vector<std::string>{"a/1.png"});
}

TEST_CASE("a run that starts from a model keeps its objective, its noise and its classes") {
  const TempFolder folder;
  put(folder / "images.npy", npy_of(ramp({2, 28, 28})));
  put(folder / "labels.npy", npy_of(ramp({2}, 8)));
  const std::string briefly = " --steps 1 --batch 2 --preview 0 --out ";
  succeeds(folder, "lehr train --init fashion-unet --data images.npy" + briefly + "plain");
  CHECK(load_model(folder / "plain").class_shares.empty());
  succeeds(folder, "lehr train --init fashion-unet --data images.npy --labels labels.npy" + briefly + "two");
  CHECK(load_model(folder / "two").class_shares == std::vector<double>{0, 0, 0, 0, 0, 0, 0, 0, 0.5, 0.5});

  succeeds(folder, "lehr train --model mixture --loss pcd --data moons" + briefly +
                       "a && lehr train --init a --data moons" + briefly + "b");
  CHECK(kind_of(load_model(folder / "b").parametrization) == Teaches::density);
  succeeds(folder, "lehr train --sigma-max 2 --data moons" + briefly +
                       "c && lehr train --init c --data moons" + briefly + "d");
  CHECK(training_noise(load_model(folder / "d").parametrization).highest == 2);
  succeeds(folder, "lehr train unet-mdsm --sampler hmc --data images.npy" + briefly +
                       "e && lehr train --init e --data images.npy" + briefly + "f");
  CHECK(load_model(folder / "f").sampler == "hmc");
  check_fails(folder, "lehr train --sampler langevin --data moons" + briefly + "g", "use noise-langevin");
  check_fails(folder, "lehr train --sampler gibbs --data moons" + briefly + "g", "unknown sampler 'gibbs'");
}

TEST_CASE("the energy and the flags choose the recipe, in lehr and in the training programs") {
  const TempFolder folder;
  put(folder / "images.npy", npy_of(ramp({4, 8, 8})));
  for (const auto& [command, expected] : std::vector<std::pair<std::string, std::string>>{
           {"lehr train --data images.npy", "unet ncdsm"},
           {"lehr train --data images.npy --loss dsm --sigma 0.3", "resnet12 dsm"},
           {"lehr train --data images.npy --model resnet6", "resnet6 mdsm"},
           {"lehr train --data moons --head linear", "mlp mdsm"},
           {"lehr train --data moons --model rbm", "rbm pcd"},
           {"lehr train --data images.npy --attention --loss mdsm", "unet mdsm"},
           {"lehr-train-resnet --data images.npy", "resnet12 mdsm"},
           {"lehr-train-unet --data images.npy --loss mdsm", "unet mdsm"},
           {"lehr-train-convnet train --data images.npy --bias-free", "convnet mdsm"},
           {"lehr-train-mlp --data images.npy", "mlp ncdsm"}}) {
    CHECK(succeeds(folder,
                   "rm -rf r; " + command + " --width 4 --steps 1 --preview 0 --out r >/dev/null && " +
                       "grep -E '^(model|loss) ' r/recipe.toml | cut -d' ' -f3 | xargs") == expected + "\n");
  }
}

}  // namespace
}  // namespace lehr::testing
