#include <lehr/models/zoo/zoo.h>
#include <lehr/train/cli/command_line.h>

int main(int argc, char** argv) {
  return lehr::run_training_program(argc, argv, lehr::resnet("resnet12", {0, 2, 2, 2}));
}
