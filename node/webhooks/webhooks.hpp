#pragma once

#include <roomhost/config/file/node_settings.hpp>
#include <roomhost/node/service/log.hpp>
#include <roomhost/node/service/metrics.hpp>
#include <roomhost/transport/alarm.hpp>
#include <roomhost/transport/outbox.hpp>

#include <list>

namespace caf {
class actor_system;
} // namespace caf

namespace roomhost::serve {

class HttpReceiver;

/// Keeps a receiver for each of the config's webhooks.
class Webhooks {
public:
  struct Parts {
    boost::asio::io_context& loop;
    /// Its actors run on the loop.
    caf::actor_system& system;
    /// Null where there is no journal. There may then be no webhooks.
    Outbox* outbox;
    Log& log;
    Metrics& metrics;
  };

  explicit Webhooks(Parts parts);
  ~Webhooks();

  /// A receiver is known by its URL. What is owed to one that is no longer listed stays in the
  /// outbox for some days.
  void configure(const std::vector<WebhookSettings>& webhooks);
  /// It must be done before the actor system ends. Entries are still queued meanwhile.
  void close(std::function<void()> done);

  /// For each webhook, in the config's order.
  std::vector<std::size_t> pending() const;

private:
  HttpReceiver& receiver_for(const ReceiverId& id);
  void sweep();

  Parts parts_;
  /// Also those that are closing.
  std::list<std::unique_ptr<HttpReceiver>> receivers_;
  std::vector<HttpReceiver*> listed_;
  std::function<void()> on_closed_;
  Alarm next_sweep_{parts_.loop};
};

} // namespace roomhost::serve
