#include <lehr/train/apply/piecewise.h>

#include <lehr/autodiff/compile.h>
#include <lehr/train/progress.h>

#include <cmath>
#include <deque>

namespace lehr {
namespace {

constexpr int64_t kMostPiecesInABatch = 4096;

int64_t count_pieces(const Dataset& data, const Cutting& cutting) {
  int64_t pieces = 0;
  for (const auto& [first, count] : data.collection().groups())
    pieces += count * Pieces(data, first, cutting).count();
  return pieces;
}

class Batcher {
 public:
  Batcher(const Piecewise& work, const Dataset& data)
      : work_(work), data_(data), progress_(work.job, count_pieces(data, work.cutting)) {}

  void add(int64_t index) {
    Pieces pieces(data_, index, work_.cutting);
    if (pieces.shape() != shape_) flush();
    shape_ = pieces.shape();
    waiting_.push_back(std::move(pieces));
    const int64_t each = shape_.product();
    const int64_t count = waiting_.back().count();
    for (int64_t piece = 0; piece < count; ++piece) {
      values_.resize(values_.size() + each);
      waiting_.back().read(piece, std::span(values_).last(each));
      owners_.push_back(index);
      if (std::ssize(values_) + each > kValuesInABatch || std::ssize(owners_) == kMostPiecesInABatch) flush();
    }
  }

  void flush() {
    if (owners_.empty()) return;
    std::vector<std::vector<float>> results;
    for (const Tensor& result :
         work_.compute(Tensor::from(values_, shape_.inserted(0, std::ssize(owners_))), owners_))
      results.push_back(result.values<float>());
    std::vector<std::span<const float>> own(results.size());
    for (size_t piece = 0; piece < owners_.size(); ++piece) {
      for (size_t i = 0; i < results.size(); ++i) {
        const size_t each = results[i].size() / owners_.size();
        own[i] = std::span(results[i]).subspan(piece * each, each);
        if (!std::ranges::all_of(own[i], [](float value) { return std::isfinite(value); })) {
          fail("the result for {} is not finite: it is too far from the training data",
               data_.collection().name_of(owners_[piece]));
        }
      }
      hand_on(own);
    }
    progress_.update(done_ += std::ssize(owners_));
    values_.clear();
    owners_.clear();
  }

 private:
  void hand_on(const std::vector<std::span<const float>>& results) {
    work_.on_piece(waiting_.front(), next_piece_, results);
    if (++next_piece_ < waiting_.front().count()) return;
    if (work_.on_example) work_.on_example(waiting_.front());
    waiting_.pop_front();
    next_piece_ = 0;
  }

  const Piecewise& work_;
  const Dataset& data_;
  Progress progress_;
  std::deque<Pieces> waiting_;
  Shape shape_;  // of the pieces in the batch
  std::vector<float> values_;
  std::vector<int64_t> owners_;
  int64_t next_piece_ = 0;  // of the first example that is waiting
  int64_t done_ = 0;
};

}  // namespace

void Piecewise::run(const Dataset& data) const {
  Batcher batcher(*this, data);
  for (int64_t index = 0; index < data.collection().size(); ++index) batcher.add(index);
  batcher.flush();
}

std::vector<float> mean_over_patches(const Dataset& data, const std::string& job, const Function& score) {
  const auto compiled = compile(score);
  std::vector<double> means(data.size());
  Piecewise{.job = job,
            .compute = [&](const Tensor& batch, const auto&) { return Tensors{compiled(batch)}; },
            .on_piece =
                [&](Pieces& pieces, int64_t, const auto& results) {
                  means[pieces.index()] += results[0][0] / static_cast<double>(pieces.count());
                }}
      .run(data);
  return {means.begin(), means.end()};
}

}  // namespace lehr
