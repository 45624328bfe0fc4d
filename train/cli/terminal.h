#pragma once

#include <lehr/train/progress.h>

namespace lehr {

// A message with its settings written as flags: `size=32` becomes --size 32.
std::string with_flags(const std::string& message);

// A line on standard error. A closed terminal or a full log is no reason to stop, so this never fails.
void tell(const std::string& line);

// Shows notices on standard error, and how far each job is: a bar on a terminal, plain lines elsewhere.
Listener terminal_listener();

// Text as one word of a shell's command.
std::string shell_word(const std::string& text);

}  // namespace lehr
