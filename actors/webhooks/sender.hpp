#pragma once

#include <roomhost/messages/protocol/interface.hpp>
#include <roomhost/transport/outbox.hpp>

namespace roomhost {

namespace msg {

/// This node has queued something. What others queue is found within a second.
struct DeliveriesQueued {};

/// The sender begins nothing more, gives what is under way a moment, and ends.
struct CloseSender {};

using WebhookSender = Accepts<DeliveriesQueued, CloseSender>;

} // namespace msg

enum class DeliveryOutcome { delivered, failed, given_up };

/// What a sender knows of the world. It is called from the sender's steps.
class Receiver {
public:
  virtual ~Receiver() = default;

  virtual WallTime wall_time() const = 0;
  /// Makes one attempt, which has a deadline.
  virtual void post(const WebhookDelivery& delivery, Handler<void> done) = 0;

  virtual void on_attempt(const WebhookDelivery& delivery, DeliveryOutcome outcome,
                          const Result<void>& result) = 0;
  virtual void on_round(const Result<OutboxAnswer>& answer) = 0;
  /// The last call, also after a crash. What the sender had claimed is soon anyone's again.
  virtual void on_sender_ended() = 0;
};

/// Both references must outlive the sender.
struct SenderSetup {
  ReceiverId id;
  Receiver& receiver;
  Outbox& outbox;
};

/// Takes one receiver's deliveries from the outbox, and sends them: a room's in order, and those of
/// different rooms side by side. Senders on several nodes may share a receiver.
msg::WebhookSender spawn_webhook_sender(caf::actor_system& system, SenderSetup setup);

} // namespace roomhost
