#include <roomhost/actors/room/room_usage.hpp>

namespace roomhost {
namespace {

constexpr Millis between_usage_writes{1000};

} // namespace

UsageLedger* RoomUsage::ledger() const {
  auto* rooms = room_.world->ledger();
  return rooms != nullptr ? rooms->usage() : nullptr;
}

const Usage* RoomUsage::total() {
  if (known_ || ledger() == nullptr)
    return &room_.record.usage;
  if (!std::exchange(reading_, true)) {
    room_.record.usage = {};
    ledger()->read_usage(room_.id, room_.actor.mailer<msg::UsageRead>());
  }
  return nullptr;
}

void RoomUsage::forget() {
  known_ = known_ && !unsaved_.empty();
}

void RoomUsage::on(const msg::UsageRead& read) {
  reading_ = false;
  known_ = static_cast<bool>(read.result);
  if (known_)
    room_.record.usage += *read.result;
}

void RoomUsage::on(const msg::ModelUsed& used) {
  const UsageId id{room_.record.generation,
                   used.request != 0 ? used.request : ++unrelayed_requests_};
  const auto [request, first] = open_.try_emplace(id);
  auto& record = request->second;
  if (first)
    record = {id, room_.world->wall_time(), used.model, room_.settings().labels};
  record.usage = used.usage;
  write(record);
  if (used.open)
    return;
  room_.record.usage += used.usage;
  open_.erase(request);
}

void RoomUsage::close_open() {
  for (const auto& [id, record] : std::exchange(open_, {}))
    room_.record.usage += record.usage;
}

void RoomUsage::write(const UsageRecord& record) {
  if (ledger() == nullptr)
    return;
  ledger()->record_usage(room_.id, record, room_.actor.mailer<msg::UsageSaved>(record.id));
  ++writes_;
  auto& unsaved = unsaved_[record.id];
  unsaved = {record, unsaved.writes + 1};
}

void RoomUsage::on(const msg::UsageSaved& saved) {
  --writes_;
  const auto unsaved = unsaved_.find(saved.id);
  if (unsaved == unsaved_.end() || --unsaved->second.writes > 0)
    return;
  // After any other failure the room is gone, or is no longer this host's.
  if (saved.result || saved.result.error().code != Errc::storage_failed) {
    unsaved_.erase(unsaved);
    return;
  }
  if (retry_.running())
    return;
  room_.report(event::Warning{
      {Errc::storage_failed, "usage is not yet saved: " + saved.result.error().detail, true}});
  retry_.start(between_usage_writes, [this] {
    for (const auto& [id, each] : unsaved_)
      if (each.writes == 0)
        write(each.newest);
  });
}

} // namespace roomhost
