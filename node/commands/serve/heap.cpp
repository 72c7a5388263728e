#include <roomhost/node/commands/serve/heap.hpp>

#ifdef ROOMHOST_JEMALLOC
#include <jemalloc/jemalloc.h>

// A large buffer is kept for a second like any other, which makes the next one much cheaper.
const char* malloc_conf = "narenas:1,dirty_decay_ms:1000,oversize_threshold:0";
#endif

namespace roomhost::serve {

void return_memory_in_background() {
#ifdef ROOMHOST_JEMALLOC
  bool enabled = true;
  mallctl("background_thread", nullptr, nullptr, &enabled, sizeof enabled);
#endif
}

} // namespace roomhost::serve
