#pragma once

#include <roomhost/messages/error.hpp>

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>

#include <memory>

namespace roomhost {

/// A handler that any thread may call, once, to have `done` run on the loop. The loop does not run
/// out of work until it is called or dropped.
template <class T>
Handler<T> on_loop(boost::asio::io_context& loop, Handler<T> done) {
  auto busy = boost::asio::make_work_guard(loop);
  auto waiting = std::make_shared<std::pair<Handler<T>, decltype(busy)>>(std::move(done), busy);
  return [waiting](Result<T> result) {
    boost::asio::post(waiting->second.get_executor(),
                      [done = std::move(waiting->first), result = std::move(result)]() mutable {
                        done(std::move(result));
                      });
    waiting->second.reset();
  };
}

} // namespace roomhost
