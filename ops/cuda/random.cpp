#include <lehr/ops/cuda/kernels.h>

namespace lehr::cuda {

void add_fold_key(Launches& launches, const Group& group) {
  Source source = source_for(group, {"key", "data", "folded"});
  source.code(R"(
  if (thread > 0) return;
  unsigned words[4] = {unsigned(*data), unsigned(*data >> 32), 0, 1};
  philox(words, *key);
  *folded = i64(words[1]) << 32 | words[0];)");
  launches.add(source, 1);
}

// A thread runs one block of the generator, which makes four elements.
void add_random(Launches& launches, const Group& group) {
  const int64_t elements = group.last().spec.elements();
  const bool shifted = group.inputs.size() > 1;
  Source source = shifted ? source_for(group, {"key", "start", "to"}) : source_for(group, {"key", "to"});
  source.line("  const i64 skipped = {};", shifted ? "*start" : "0");
  source.size("elements", elements).constant("kNormal", group.last().op() == Op::normal).code(R"(
  const i64 first = 4 * i64(thread) - skipped % 4;
  if (first >= i64(elements)) return;
  const i64 block = skipped / 4 + i64(thread);
  unsigned words[4] = {unsigned(block), unsigned(block >> 32), 0, 0};
philox(words, *key);
  Pack<T, 4> values;
  for (int k = 0; k < 4; ++k) values[k] = unit_interval(T(words[k] >> 9));
  if constexpr (kNormal == 1) {
    make_normal(values[0], values[1]);
    make_normal(values[2], values[3]);
  }
  if (skipped % 4 == 0 && first + 4 <= i64(elements)) {
    pack_at<4>(to + first) = values;
  } else {
    for (int k = 0; k < 4; ++k) {
      if (first + k >= 0 && first + k < i64(elements)) to[first + k] = values[k];
    }
  })");
  launches.add(source, ceil_div(elements, 4) + (shifted ? 1 : 0));
}

}  // namespace lehr::cuda
