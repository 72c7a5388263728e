#pragma once

#include <cstddef>
#include <functional>
#include <list>
#include <memory>

namespace boost::asio {
class io_context;
} // namespace boost::asio

namespace roomhost::relay {

/// Lets requests hold only so many bytes together. Those that do not fit wait, in order.
class ByteAllowance : public std::enable_shared_from_this<ByteAllowance> {
public:
  /// Dropping it gives the bytes back, or the place in the queue.
  using Share = std::shared_ptr<void>;

  ByteAllowance(boost::asio::io_context& loop, std::size_t bytes) : loop_{loop}, free_{bytes} {}

  /// Calls `granted` later, on the loop, if the share is still kept.
  Share ask(std::size_t bytes, std::function<void()> granted);

private:
  struct Claim;

  void grant_soon();
  void grant();

  boost::asio::io_context& loop_;
  std::size_t free_;
  std::list<Claim*> waiting_;
};

} // namespace roomhost::relay
