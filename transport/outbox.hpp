#pragma once

#include <roomhost/messages/journal.hpp>

#include <set>

namespace roomhost {

/// Names a webhook's receiver in the store, without its URL.
struct ReceiverId {
  std::string value;

  auto operator<=>(const ReceiverId&) const = default;
};

/// Rises in the order of a room's entries, and is never reused.
using DeliveryId = Serial<struct DeliveryTag>;

/// One journal entry that one receiver has yet to get.
struct WebhookDelivery {
  DeliveryId id;
  RoomId room;
  std::string webhook_id;
  WallTime queued_at;
  std::uint64_t failures = 0;
  /// The entry with `room` and `labels`. If the journal no longer has it, it has no content.
  Json data;
};

/// What a sender tells the outbox, and asks of it, in one transaction.
struct OutboxRound {
  struct Postponed {
    WallTime until;
    std::uint64_t failures = 0;
  };

  ReceiverId receiver;
  WallTime now;
  /// Delivered, or given up.
  std::set<DeliveryId> finished;
  std::map<DeliveryId, Postponed> postponed;
  /// So many of those that are due are claimed, which postpones them for all senders.
  std::size_t wanted = 0;
  WallTime claimed_until;
  bool counts = false;
};

struct OutboxAnswer {
  /// Each is its room's oldest.
  std::vector<WebhookDelivery> claimed;
  /// If the round `counts`. It stops at `most_deliveries_counted`.
  std::optional<std::size_t> pending;
};

inline constexpr std::size_t most_deliveries_counted = 10'000;

struct Subscribers {
  std::map<ReceiverId, std::set<EntryType>> types;
  /// Called on the store's loop, after a write that has queued something.
  std::function<void()> on_queued;
};

/// Which journal entries are still owed to which receivers. A delivery is queued in the transaction
/// that stores its entry, and outlives that entry and its room.
class Outbox {
public:
  virtual ~Outbox() = default;

  /// For the entries that this process writes from now on.
  virtual void subscribe(Subscribers subscribers) = 0;

  /// After a failure it may be sent again. Fails with `conflict` while another node is in a round.
  virtual void exchange(OutboxRound round, Handler<OutboxAnswer> done) = 0;

  /// Gives up some of the oldest deliveries, of any receiver, if they were queued before that time.
  /// Yields how many.
  virtual void sweep(WallTime before, Handler<std::size_t> done) = 0;
};

} // namespace roomhost
