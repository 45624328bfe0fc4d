#pragma once

#include <lehr/ops/compile/custom_op.h>

namespace lehr {

// Nothing if the node needs the whole batch at once.
std::optional<Slicing> slicing_of(const Graph& graph, const Node& node);

// The part of a graph that treats examples independently, and so can run on a slice of the batch at a time.
// What it makes is either rows, each from one slice, or a sum over all slices.
class BatchSplit {
 public:
  struct Operand {
    int node = 0;
    bool by_rows = false;
    auto operator<=>(const Operand&) const = default;
  };

  explicit BatchSplit(const Graph& graph);

  // The leading size of the heaviest product or convolution; 0 if there is none.
  int64_t batch() const { return batch_; }

  // The other nodes, in graph order.
  const std::vector<int>& before() const { return before_; }
  const std::vector<int>& after() const { return after_; }

  const std::vector<int>& members() const { return members_; }
  const std::vector<Operand>& inputs() const { return inputs_; }
  const std::vector<Operand>& outputs() const { return outputs_; }

  // The work for `rows` examples. It has inputs(), and an output for each of terms(): several add to one sum.
  Graph body(int64_t rows) const;

  struct Term {
    int node = 0;
    int output = 0;  // a position in outputs()
  };
  const std::vector<Term>& terms() const { return terms_; }

 private:
  enum class Phase : std::uint8_t { before, rows, summed, after };

  void classify(int id);
  void find_outputs();
  void add_terms(int id, int output);

  const Graph& graph_;
  std::vector<std::vector<int>> users_;
  int64_t batch_ = 0;
  std::vector<Phase> phases_;
  std::vector<std::vector<bool>> reads_rows_;  // for each member and operand
  std::vector<int> before_;
  std::vector<int> members_;
  std::vector<int> after_;
  std::vector<Operand> inputs_;
  std::vector<Operand> outputs_;
  std::vector<Term> terms_;
};

}  // namespace lehr
