#pragma once

#include <lehr/ops/compile/graph.h>

#include <set>

namespace lehr {

struct Step;

struct Place {
  bool in_arena = true;
  size_t position = 0;  // a byte offset in the arena, or a position among the program's own operands
  size_t bytes = 0;     // in the arena
};

struct StepPlaces {
  std::vector<Place> operands;
  Place workspace;
};

struct MemoryPlan {
  std::vector<StepPlaces> steps;
  size_t bytes = 0;
  bool guarded = false;                        // whether each place has room for guard bytes round it
  std::set<std::pair<int, int>> overwritable;  // positions of a graph input and output that may share memory
};

// Gives each intermediate value and each kernel's workspace a place in one arena.
MemoryPlan plan_memory(const Graph& graph, std::span<const Step> steps, bool reuse);

}  // namespace lehr
