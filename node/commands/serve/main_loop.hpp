#pragma once

#include <roomhost/node/service/log.hpp>

namespace boost::asio {
class io_context;
} // namespace boost::asio

namespace roomhost::serve {

/// Runs the loop until a handler sets `finished`. It gives free memory back as it goes, and
/// outlasts a handler that gets none.
void run_main_loop(boost::asio::io_context& loop, Log& log, const bool& finished);

} // namespace roomhost::serve
