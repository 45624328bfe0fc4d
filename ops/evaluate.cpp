#include <lehr/ops/evaluate.h>

#include <lehr/ops/compile/program.h>
#include <lehr/ops/compile/trace.h>
#include <lehr/ops/scalar/convert.h>
#include <lehr/ops/tensor_data.h>

#include <optional>
#include <unordered_map>

namespace lehr {
namespace {

Graph graph_of(const Primitive& primitive, const Spec& result, std::span<const Tensor> inputs) {
  Graph graph;
  std::vector<int> operands;
  for (const Tensor& input : inputs) operands.push_back(graph.add_input(input.spec()));
  graph.outputs = {graph.add(primitive, result, operands)};
  return graph;
}

// The small programs of the eager ops that this thread has run.
class EagerPrograms {
 public:
  template <class MakeGraph>
  const Program& find(const Primitive& primitive, const Spec& result, std::span<const Tensor> inputs,
                      const MakeGraph& make_graph) {
    size_t hash = hash_of(primitive.op, result.shape);
    for (const Tensor& input : inputs) hash = mix_hash(hash, input.shape());
    const int threads = thread_count();
    for (auto [it, end] = entries_.equal_range(hash); it != end; ++it) {
      const Entry& entry = it->second;
      if (entry.primitive == primitive && entry.result == result && entry.threads == threads &&
          entry.rounding == precision() && std::ranges::equal(entry.inputs, inputs, {}, {}, &Tensor::spec)) {
        return *entry.program;
      }
    }

    Entry entry{primitive, result, {}, threads, precision(), nullptr};
    for (const Tensor& input : inputs) entry.inputs.push_back(input.spec());
    entry.program = backend_for(result.device).prepare(make_graph(), {.slice_batch = false});
    if (entries_.size() >= kMostEntries) entries_.clear();
    return *entries_.emplace(hash, std::move(entry))->second.program;
  }

 private:
  static constexpr size_t kMostEntries = 2048;

  struct Entry {
    Primitive primitive;
    Spec result;
    std::vector<Spec> inputs;
    int threads;
    Precision rounding;
    std::unique_ptr<Program> program;
  };

  std::unordered_multimap<size_t, Entry> entries_;
};

Tensor scalar_of(double value, const Spec& spec) {
  return visit_dtype(spec.dtype, [&]<class T>(T) {
    const T stored = convert<T>(value);
    return Tensor::from_bytes(spec, std::as_bytes(std::span(&stored, 1)));
  });
}

Tensor view_of(const Tensor& source, const Spec& spec) {
  memory_of(source);
  return Tensor(std::make_shared<TensorData>(spec, source.data().buffer));
}

Tensor run(const Program& program, const Spec& result, std::span<const Tensor> inputs) {
  thread_local std::vector<void*> operands;
  Tensor output = allocate_tensor(result);
  operands.clear();
  for (const Tensor& input : inputs) operands.push_back(memory_of(input));
  operands.push_back(memory_of(output));
  std::optional<Buffer> arena;
  if (program.arena_bytes() > 0) arena.emplace(result.device, program.arena_bytes());
  program.run(operands.data(), arena ? arena->data() : nullptr);
  return output;
}

thread_local EagerPrograms programs;
thread_local OpObserver::Observe observer;

}  // namespace

OpObserver::OpObserver(Observe observe) { observer = std::move(observe); }
OpObserver::~OpObserver() { observer = nullptr; }

Tensor evaluate(const Primitive& primitive, const Spec& result, std::span<const Tensor> inputs) {
  for (const Tensor& input : inputs) {
    require(input.device() == result.device, "{}: the operands are on different devices, {} and {}",
            name_of(primitive.op), result.device, input.device());
  }
  if (Trace* trace = Trace::current()) return trace->record(primitive, result, inputs);
  if (primitive.op == Op::constant) return scalar_of(primitive.get<Number>().value, result);
  if (primitive.op == Op::reshape) return view_of(inputs[0], result);

  const auto make_graph = [&] { return graph_of(primitive, result, inputs); };
  Tensor output = run(programs.find(primitive, result, inputs, make_graph), result, inputs);
  if (observer) observer(primitive.op, inputs, output);
  return output;
}

Tensor evaluate_fused(const Primitive& name, const Spec& result, std::span<const Tensor> inputs,
                      const Expression& expression) {
  if (Trace::current() != nullptr || observer) return expression(inputs);
  const auto make_graph = [&] {
    Trace trace;
    Tensors arguments;
    for (const Tensor& input : inputs) arguments.push_back(trace.argument(input.spec()));
    return trace.finish({expression(arguments)}).graph;
  };
  return run(programs.find(name, result, inputs, make_graph), result, inputs);
}

}  // namespace lehr
