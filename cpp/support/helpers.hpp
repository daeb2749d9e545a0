// Threads that outlive a call, since starting one takes longer than a small batch does. After a
// job they spin briefly, then sleep, and leave when they have been idle for a while.
#pragma once

#include <functional>

#include "support/types.hpp"

namespace gamete {

// Runs `own` on this thread, and `help` on up to `helpers` others: those that arrive before `own`
// returns, which may be none. It then waits for those. Neither function may throw.
void run_with_helpers(size_t helpers, const std::function<void()>& own,
                      const std::function<void()>& help);

}  // namespace gamete
