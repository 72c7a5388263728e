#include <roomhost/node/commands/serve/main_loop.hpp>

#include <roomhost/node/commands/serve/heap.hpp>

#include <boost/asio/io_context.hpp>

namespace roomhost::serve {

void run_main_loop(boost::asio::io_context& loop, Log& log, const bool& finished) {
  HeapTrimmer trimmer{loop};
  while (!finished) {
    try {
      loop.run_one();
      trimmer.after_handler();
    } catch (const std::bad_alloc&) {
      // If even this gets no memory, the node cannot go on.
      log.note(LogLevel::error, "a piece of work was dropped for lack of memory");
    }
  }
}

} // namespace roomhost::serve
