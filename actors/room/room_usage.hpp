#pragma once

#include <roomhost/actors/room/context.hpp>
#include <roomhost/actors/world_messages.hpp>

namespace roomhost {

/// What a room's models have used in all, and the writing of that to the ledger.
class RoomUsage {
public:
  explicit RoomUsage(RoomContext& room) : room_{room} {}

  /// Without the requests under way. Null until the ledger, which is then asked, has answered.
  const Usage* total();
  /// The ledger is asked again, since another host may have had the room.
  void forget();
  /// The ledger has yet to answer something.
  bool busy() const { return reading_ || writes_ > 0; }

  void on(const msg::ModelUsed& used);
  void on(const msg::UsageRead& read);
  void on(const msg::UsageSaved& saved);
  /// The generation is over, so the estimates that its relay left open stand.
  void close_open();
  void on_room_deleted() { unsaved_.clear(); }

private:
  UsageLedger* ledger() const;
  void write(const UsageRecord& record);

  RoomContext& room_;
  bool known_ = false;
  bool reading_ = false;
  std::uint64_t unrelayed_requests_ = 0;
  std::map<UsageId, UsageRecord> open_;

  struct Unsaved {
    UsageRecord newest;
    /// Under way. With none, the last one has failed.
    unsigned writes = 0;
  };
  std::map<UsageId, Unsaved> unsaved_;
  unsigned writes_ = 0;
  Timer retry_{room_.actor};
};

} // namespace roomhost
