#include <lehr/benchmarks/bench.h>
#include <lehr/train/cli/command_line.h>

int main(int argc, char** argv) { return lehr::run_command_line(argc, argv, lehr::run_bench); }
