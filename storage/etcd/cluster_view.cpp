#include <roomhost/storage/etcd/cluster_view.hpp>

#include <charconv>

namespace roomhost::etcd {
namespace {

template <class Signature, class... Arguments>
void tell(const std::function<Signature>& listener, Arguments&&... arguments) {
  if (listener)
    listener(std::forward<Arguments>(arguments)...);
}

/// A deleted entry no longer names its lease.
LeaseId lease_in_key(std::string_view key) {
  key.remove_prefix(layout::nodes.size());
  LeaseId lease;
  std::from_chars(key.begin(), key.end(), lease.value, 16);
  return lease;
}

} // namespace

ClusterView::ClusterView(boost::asio::io_context& loop, Settings settings)
    : client_{loop, std::move(settings)}, mirror_{client_,
                                                  {[this](const std::vector<Entry>& entries) {
                                                     replace(entries);
                                                   },
                                                   [this](const Entry& entry) { apply(entry); }}},
      session_{client_,
               mirror_,
               {[this](const Error& cause) { tell(listener_.on_lease_lost, cause); },
                [this](std::size_t members) { compare_members(members); }}} {}

void ClusterView::join(Member self, std::chrono::seconds lease, const std::string& format,
                       Handler<void> done) {
  const auto loaded = [=, this](const Result<void>& read) {
    if (read)
      session_.join(self, lease, format, done);
    else
      done(read);
  };
  check_format(client_, format, [this, loaded](const Result<void>& known) {
    if (known)
      mirror_.start(loaded);
    else
      loaded(known);
  });
}

void ClusterView::stop() {
  listener_ = {};
  session_.leave(false, [] {});
  mirror_.stop();
  client_.stop();
}

const Member* ClusterView::owner(const RoomId& room) const {
  const auto owned = owners_.find(room);
  const auto member = owned == owners_.end() ? members_.end() : members_.find(owned->second);
  return member == members_.end() ? nullptr : &member->second;
}

std::size_t ClusterView::rooms_owned_by(LeaseId member) const {
  const auto load = loads_.find(member);
  return load == loads_.end() ? 0 : load->second;
}

void ClusterView::replace(const std::vector<Entry>& entries) {
  const auto before = std::exchange(members_, {});
  owners_.clear();
  loads_.clear();
  std::vector<StoredRoom> rooms;
  for (const auto& entry : entries)
    if (entry.key.starts_with(layout::rooms))
      rooms.push_back(layout::room_in(entry));
    else
      apply(entry);
  for (const auto& member : before)
    if (!members_.contains(member.first))
      remove_member(member.first);
  tell(listener_.on_rooms, std::move(rooms));
}

void ClusterView::apply(const Entry& entry) {
  if (entry.key.starts_with(layout::rooms)) {
    auto room = layout::room_in(entry);
    if (entry.created)
      tell(listener_.on_room, std::move(room));
    else
      tell(listener_.on_room_deleted, room.id);
  } else if (entry.key.starts_with(layout::nodes)) {
    if (entry.created)
      members_[entry.lease] = layout::member_in(entry);
    else
      remove_member(lease_in_key(entry.key));
  } else {
    if (entry.key.starts_with(layout::owners))
      set_owner(RoomId{entry.key.substr(layout::owners.size())}, entry.lease);
    session_.notice(entry);
  }
}

void ClusterView::set_owner(const RoomId& room, LeaseId lease) {
  if (const auto before = owners_.extract(room); before && --loads_[before.mapped()] == 0)
    loads_.erase(before.mapped());
  if (!lease)
    return;
  owners_.emplace(room, lease);
  ++loads_[lease];
}

void ClusterView::remove_member(LeaseId lease) {
  members_.erase(lease);
  if (lease == session_.self().lease)
    session_.revoked();
  else
    tell(listener_.on_member_gone, lease);
}

/// A lease that runs out does not write the head, so only this shows that the mirror missed one.
void ClusterView::compare_members(std::size_t in_etcd) {
  const bool differ = in_etcd != members_.size();
  if (std::exchange(members_differed_, differ) && differ)
    mirror_.reopen();
}

} // namespace roomhost::etcd
