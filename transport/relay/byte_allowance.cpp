#include <roomhost/transport/relay/byte_allowance.hpp>

#include <roomhost/transport/alarm.hpp>

#include <utility>

namespace roomhost::relay {

struct ByteAllowance::Claim {
  Claim(std::weak_ptr<ByteAllowance> from, std::size_t bytes, std::function<void()> granted)
      : from{std::move(from)}, bytes{bytes}, granted{std::move(granted)} {}
  Claim(const Claim&) = delete;
  Claim& operator=(const Claim&) = delete;

  ~Claim() {
    const auto allowance = from.lock();
    if (!allowance)
      return;
    if (granted)
      allowance->waiting_.remove(this);
    else
      allowance->free_ += bytes;
    allowance->grant_soon();
  }

  std::weak_ptr<ByteAllowance> from;
  std::size_t bytes;
  /// Empty once it has been called.
  std::function<void()> granted;
};

ByteAllowance::Share ByteAllowance::ask(std::size_t bytes, std::function<void()> granted) {
  auto claim = std::make_shared<Claim>(weak_from_this(), bytes, std::move(granted));
  waiting_.push_back(claim.get());
  grant_soon();
  return claim;
}

void ByteAllowance::grant_soon() {
  if (!waiting_.empty())
    defer(loop_, [self = shared_from_this()] { self->grant(); });
}

void ByteAllowance::grant() {
  while (!waiting_.empty() && waiting_.front()->bytes <= free_) {
    auto* claim = waiting_.front();
    waiting_.pop_front();
    free_ -= claim->bytes;
    std::exchange(claim->granted, nullptr)();
  }
}

} // namespace roomhost::relay
