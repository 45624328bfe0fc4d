#include <lehr/ops/cpu/batch_loop.h>

#include <lehr/ops/compile/cost.h>
#include <lehr/ops/cpu/kernels.h>
#include <lehr/ops/cpu/steps.h>
#include <lehr/ops/cpu/threads.h>

#include <limits>
#include <map>

namespace lehr::cpu {
namespace {

// A lane runs its slices one after another, in its own arena and into its own totals, so lanes never wait for
// each other. With more threads than lanes, each kernel is parallel too.
struct Lanes {
  int64_t lanes = 1;
  int64_t slices = 1;
  int threads_each = 1;
};

// The fewest rows that an example gives a product, among the products that matter.
int64_t fewest_rows_per_example(const Graph& graph, const BatchSplit& split) {
  double heaviest = 0;
  for (const int id : split.members()) heaviest = std::max(heaviest, flops_of(graph, graph[id]));
  int64_t fewest = std::numeric_limits<int64_t>::max();
  for (const int id : split.members()) {
    if (flops_of(graph, graph[id]) < heaviest / 4) continue;
    const Shape& operand = graph.input_of(graph[id], 0).shape();
    fewest = std::min(fewest, ceil_div(operand.product() / operand[-1], split.batch()));
  }
  return fewest;
}

// Small slices keep activations in cache and memory low, but every slice reads all the weights, and every
// lane needs its own gradient totals.
Lanes choose_lanes(const Graph& graph, const BatchSplit& split, int slice_rows) {
  constexpr int64_t kRowsThatRepayWeights = 256;
  constexpr int64_t kFewestRowsInALane = 64;
  constexpr double kFlopsWorthALane = 2e6;
  constexpr double kMostBytesOfTotals = 512e6;

  double flops = 0;
  for (const int id : split.members()) flops += flops_of(graph, graph[id]);
  double total_bytes = 1;
  for (const auto [id, by_rows] : split.outputs())
    total_bytes += by_rows ? 0 : static_cast<double>(graph[id].spec.bytes());
  const int64_t batch = split.batch();
  const int64_t rows_each = fewest_rows_per_example(graph, split);
  const int64_t examples = slice_rows > 0 ? slice_rows : ceil_div(kRowsThatRepayWeights, rows_each);
  const int64_t worthwhile = slice_rows > 0 ? batch
                                            : std::min(batch * rows_each / kFewestRowsInALane,
                                                       static_cast<int64_t>(flops / kFlopsWorthALane));

  const int threads = thread_count();
  Lanes plan;
  plan.lanes = std::clamp<int64_t>(
      std::min({batch, worthwhile, static_cast<int64_t>(kMostBytesOfTotals / total_bytes)}), 1, threads);
  while (threads % plan.lanes != 0) --plan.lanes;
  plan.threads_each = threads / static_cast<int>(plan.lanes);
  plan.slices = std::min(batch, round_up(ceil_div(batch, examples * plan.threads_each), plan.lanes));
  return plan;
}

class BatchLoop final : public Kernel {
 public:
  BatchLoop(const Graph& graph, const BatchSplit& split, Lanes lanes, const CompileOptions& options)
      : batch_(split.batch()), lanes_(lanes), threads_(thread_count()), inputs_(split.inputs().size()) {
    for (const auto* operands : {&split.inputs(), &split.outputs()}) {
      for (const auto [id, by_rows] : *operands) {
        const size_t bytes = graph[id].spec.bytes();
        if (!by_rows && operands == &split.outputs()) {
          totals_.push_back({row_bytes_.size(), graph[id].spec.elements(), total_bytes_});
          total_bytes_ += round_up(static_cast<int64_t>(bytes), 64);
        }
        row_bytes_.push_back(by_rows ? bytes / batch_ : 0);
      }
    }
    std::vector<bool> accumulated;
    for (const BatchSplit::Term& term : split.terms()) {
      term_operands_.push_back(inputs_ + term.output);
      accumulated.push_back(!split.outputs()[term.output].by_rows);
    }
    for (const int64_t rows : {batch_ / lanes.slices, ceil_div(batch_, lanes.slices)}) {
      if (bodies_.contains(rows)) continue;
      Graph body = split.body(rows);
      separate_outputs(body);
      std::vector<Step> steps = make_steps(body, all_nodes(body), options, lanes.threads_each, accumulated);
      add_constants(body, steps);
      arena_bytes_ =
          std::max(arena_bytes_,
                   bodies_.try_emplace(rows, body, std::move(steps), options).first->second.arena_bytes());
    }
  }

  size_t workspace_bytes() const override {
    return lanes_.lanes * arena_bytes_ + (lanes_.lanes - 1) * total_bytes_;
  }
  int inner_kernels() const override { return bodies_.begin()->second.stats().kernels; }

  void run(const Operands& operands) const override {
    parallel_for(threads_, lanes_.lanes, [&](int64_t lane) { run_lane(operands, lane); });
    parallel_for(threads_, std::ssize(totals_), [&](int64_t index) {
      const Total& total = totals_[index];
      for (int64_t lane = 1; lane < lanes_.lanes; ++lane) {
        add_into(operands.at(total.operand), total_of(operands, total, lane), total.floats, threads_);
      }
    });
  }

 private:
  struct Total {
    size_t operand;
    int64_t floats;
    size_t offset;  // among a lane's totals
  };

  float* total_of(const Operands& operands, const Total& total, int64_t lane) const {
    if (lane == 0) return operands.at(total.operand);
    return reinterpret_cast<float*>(operands.workspace + lanes_.lanes * arena_bytes_ +
                                    (lane - 1) * total_bytes_ + total.offset);
  }

  void run_lane(const Operands& operands, int64_t lane) const {
    PointerSpace space;
    std::pmr::vector<void*> own(operands.pointers, operands.pointers + row_bytes_.size(), space.resource());
    std::pmr::vector<void*> sliced(inputs_ + term_operands_.size(), space.resource());
    for (const Total& total : totals_) {
      float* values = total_of(operands, total, lane);
      own[total.operand] = values;
      parallel_ranges(lanes_.threads_each, total.floats, 1,
                      [&](int64_t begin, int64_t end) { std::fill(values + begin, values + end, 0.0F); });
    }
    const Share slices(lanes_.slices, lanes_.lanes, lane);
    for (int64_t slice = slices.begin; slice < slices.end; ++slice) {
      const Share rows(batch_, lanes_.slices, slice);
      for (size_t i = 0; i < sliced.size(); ++i) {
        const size_t operand = i < inputs_ ? i : term_operands_[i - inputs_];
        sliced[i] = static_cast<std::byte*>(own[operand]) + rows.begin * row_bytes_[operand];
      }
      bodies_.at(rows.size()).run(sliced.data(), operands.workspace + lane * arena_bytes_);
    }
  }

  int64_t batch_;
  Lanes lanes_;
  int threads_;
  size_t inputs_;
  std::vector<size_t> row_bytes_;  // for each operand; 0 if it is not sliced
  std::vector<size_t> term_operands_;
  std::vector<Total> totals_;
  size_t total_bytes_ = 0;
  size_t arena_bytes_ = 0;
  std::map<int64_t, Program> bodies_;  // by rows in a slice
};

std::vector<int> nodes_of(const std::vector<BatchSplit::Operand>& operands) {
  std::vector<int> nodes;
  for (const BatchSplit::Operand& operand : operands) nodes.push_back(operand.node);
  return nodes;
}

}  // namespace

std::optional<Step> make_batch_loop(const Graph& graph, const BatchSplit& split,
                                    const CompileOptions& options) {
  const auto is_product = [&](int id) { return flops_of(graph, graph[id]) > 0; };
  if (std::ranges::none_of(split.members(), is_product)) return std::nullopt;
  const Lanes lanes = choose_lanes(graph, split, options.slice_rows);
  if (lanes.slices == 1) return std::nullopt;
  return Step(nodes_of(split.inputs()), nodes_of(split.outputs()),
              std::make_unique<BatchLoop>(graph, split, lanes, options));
}

}  // namespace lehr::cpu
