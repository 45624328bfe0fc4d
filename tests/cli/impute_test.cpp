#include <support/data_files.h>

#include <ranges>

namespace lehr::testing {
namespace {

const std::string kTrain = "lehr train --data in.csv --width 16 --batch 32 ";

// b = 2a + 1 and the size says whether a is positive. Every row has one gap, in one of three spellings.
struct GappyTable : TempFolder {
  GappyTable() {
    std::string text = "id,a,b,size\n";
    for (int row = 0; const double a : normal({600}, Key(0)).values()) {
      std::array cells = {fmt::format("{:.4f}", a), fmt::format("{:+.4f}", 2 * a + 1),
                          std::string(a > 0.5    ? "large"
                                      : a < -0.5 ? "small"
                                                 : "medium")};
      cells[row % 3] = std::array{"", "NA", "NaN"}[row / 3 % 3];
      text += fmt::format("row-{},{},{},{}\n", row++, cells[0], cells[1], cells[2]);
    }
    put(*this / "in.csv", text);
  }

  // Without the header.
  std::vector<std::vector<std::string>> cells_of(const std::string& name) const {
    std::vector<std::vector<std::string>> rows;
    const std::string text = contents_of(*this / name);
    for (const auto line : text | std::views::split('\n') | std::views::drop(1)) {
      if (line.empty()) continue;
      rows.emplace_back();
      for (const auto cell : line | std::views::split(','))
        rows.back().emplace_back(cell.begin(), cell.end());
    }
    return rows;
  }
};

TEST_CASE("a table with no complete row is learnt, imputed, scored and evaluated") {
  const GappyTable folder;
  succeeds(folder, kTrain + "--steps 400 --preview 20 --out m");
  CHECK(contents_of(folder / "m/metrics.csv").find("nan") == std::string::npos);
  succeeds(folder, "lehr impute m --in in.csv --out out.csv");
  const auto before = folder.cells_of("in.csv");
  const auto after = folder.cells_of("out.csv");
  REQUIRE(after.size() == before.size());
  double error = 0;
  int right_sizes = 0;
  for (size_t row = 0; row < after.size(); ++row) {
    auto kept = after[row];
    kept[1 + row % 3] = before[row][1 + row % 3];
    CHECK(kept == before[row]);
    const double a = std::stod(after[row][1]);
    error += std::abs(std::stod(after[row][2]) - 2 * a - 1) / 600;
    right_sizes += after[row][3] == (a > 0.5 ? "large" : a < -0.5 ? "small" : "medium") ? 1 : 0;
  }
  CHECK(error < 0.2);
  CHECK(right_sizes > 560);

  succeeds(folder, "lehr impute m --in in.csv -n 2 --out twice.csv");
  const auto twice = folder.cells_of("twice.csv");
  REQUIRE(twice.size() == 1200);
  CHECK(twice[0][1] != twice[1][1]);
  CHECK(twice[1][2] == before[0][2]);

  put(folder / "new.csv", "id,a,b,size\nodd,2,-3,\nusual,,1,medium\nempty,,,\n");
  for (const std::string command : {"energy", "outliers"}) {
    succeeds(folder, "lehr " + command + " m --in new.csv --out scores.npy");
    std::vector<double> scores = {0, 0, 0};
    read_npy_file(folder / "scores.npy").read(std::span(scores));
    CHECK(scores[0] > std::max(scores[1], scores[2]));
  }
  const std::string report =
      succeeds(folder, "lehr eval m --data in.csv -n 50 --ais-steps 5 --ais-chains 4 --out e");
  CHECK(report.find("nan") == std::string::npos);

  check_fails(folder, "lehr impute m --in in.csv -n 0 --out x.csv", "-n must be from 1");
  check_fails(folder, "lehr impute photo-grey --in in.csv --out x.csv", "model of images");
}

TEST_CASE("any loss trains on gaps") {
  const GappyTable folder;
  for (const std::string loss : {"mdsm", "ssm-vr", "pcd"}) {
    succeeds(folder, fmt::format("{0}--steps 3 --preview 0 --model mlp --loss {1} --out {1}", kTrain, loss));
    succeeds(folder, fmt::format("lehr impute {0} --in in.csv --out {0}.npy", loss));
    CHECK(load_dataset(folder / (loss + ".npy")).complete().size() == 600);
  }
}

}  // namespace
}  // namespace lehr::testing
