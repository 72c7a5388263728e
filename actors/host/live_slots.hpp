#pragma once

#include <roomhost/messages/protocol/host.hpp>

#include <list>
#include <set>
#include <unordered_map>

namespace roomhost {

/// Shares a fixed number of live generations among rooms. When none is free, the room that has been
/// quiet longest is retired.
class LiveSlots {
public:
  struct Decisions {
    std::vector<msg::NeedLiveSlot> granted;
    std::vector<msg::NeedLiveSlot> refused;
    std::vector<RoomId> evicted;
  };

  explicit LiveSlots(std::size_t capacity) : capacity_{capacity} {}

  void request(msg::NeedLiveSlot request) { waiting_.push_back(std::move(request)); }
  void set_quiet(const RoomId& room, bool quiet);
  void leave(const RoomId& room);

  bool undecided() const { return !waiting_.empty(); }
  /// What follows from the changes since it was last called.
  Decisions decide();

private:
  using QuietSince = Serial<struct QuietTag>;

  std::optional<RoomId> quiet_longest() const;

  std::size_t capacity_;
  /// Zero while busy or being evicted. Each call changes it twice and evictions are rare, so no
  /// order is kept.
  std::unordered_map<RoomId, QuietSince> holders_;
  QuietSince clock_;
  std::set<RoomId> evicting_;
  std::list<msg::NeedLiveSlot> waiting_;
};

} // namespace roomhost
