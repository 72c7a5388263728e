#include <roomhost/node/cluster/adoption.hpp>

#include <roomhost/node/cluster/placement.hpp>

namespace roomhost::cluster {
namespace {

constexpr Millis between_searches{1000};

} // namespace

/// Not at once, because the mirror may be in the middle of one revision's changes.
void Adoption::search_soon() {
  next_search_.set({}, [this] { search(); });
}

void Adoption::search() {
  if (node_.stopping)
    return;
  next_search_.set(between_searches, [this] { search(); });
  if (searching_ || !cluster_view_.session().health())
    return;
  searching_ = std::make_shared<const bool>();
  database_.finish_deletions();
  database_.rooms_with_open_turns(
      [this, wanted = std::weak_ptr{searching_}](const Result<std::vector<RoomId>>& unfinished) {
        if (wanted.expired())
          return;
        searching_ = nullptr;
        if (unfinished && !node_.stopping && cluster_view_.session().health())
          share_out(*unfinished);
      });
}

/// Every node comes to the same shares from the same view. Where views differ, etcd decides between
/// two takers, and a room that nobody took is anyone's in the next search.
void Adoption::share_out(const std::vector<RoomId>& unfinished) {
  const auto waited = std::exchange(passed_on_, {});
  std::map<etcd::LeaseId, std::size_t> coming;
  for (const auto& room : unfinished) {
    if (cluster_view_.owner(room) || !node_.rooms.find(room))
      continue;
    etcd::LeaseId best;
    double least = 0;
    for (const auto& [lease, member] : cluster_view_.members()) {
      const auto load = load_of(cluster_view_, member, coming[lease] + 1);
      if (!member.leaving && (!best || load < least)) {
        best = lease;
        least = load;
      }
    }
    ++coming[best];
    if (best != cluster_view_.session().self().lease && !waited.contains(room))
      passed_on_.insert(room);
    else if (!ownership_.has(room))
      ownership_.take(room, [](const Result<void>&) {});
  }
}

} // namespace roomhost::cluster
