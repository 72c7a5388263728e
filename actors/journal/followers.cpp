#include <roomhost/actors/journal/followers.hpp>

#include <roomhost/messages/overloaded.hpp>

namespace roomhost {
namespace {

/// A follower that is owed more goes back to the ledger, or is ended if there is none.
constexpr std::size_t most_owed_bytes = 4 * mib;
constexpr std::size_t bytes_per_item = 128;
constexpr std::size_t replay_page_entries = 256;

std::size_t slot_of(EntryType kind) {
  return kind == EntryType::thinking ? 1 : 0;
}

/// Forgets the texts that an entry concludes. A queued turn can end while another writes.
template <class T>
void conclude_drafts(std::array<T, 2>& drafts, const JournalEntry& entry) {
  if (entry.type == EntryType::message || entry.type == EntryType::thinking)
    drafts.at(slot_of(entry.type)) = {};
  for (auto& draft : drafts)
    if (entry.type == EntryType::turn_started || entry.type == EntryType::turn_resumed ||
        (entry.type == EntryType::turn_ended && entry.turn == draft.turn))
      draft = {};
}

} // namespace

void Followers::begin(Seq last) {
  last_ = last;
  for (auto& [key, follower] : followers_)
    follower.place = std::min(follower.place, last);
}

void Followers::publish(const JournalItem& item) {
  auto bytes = bytes_per_item;
  if (const auto* entry = std::get_if<JournalEntry>(&item)) {
    last_ = entry->seq;
    conclude_drafts(drafts_, *entry);
    bytes += entry->json.text().size();
  } else {
    const auto& delta = std::get<TextDelta>(item);
    auto& draft = drafts_.at(slot_of(delta.kind));
    draft = {delta.turn, delta.kind, std::move(draft.text) + delta.text};
    bytes += delta.text.size();
  }
  for (auto next = followers_.begin(); next != followers_.end();) {
    const auto each = next++;
    auto& follower = each->second;
    if (!follower.live)
      continue;
    follower.owed.push_back(item);
    follower.owed_bytes += bytes;
    if (follower.ready || follower.owed_bytes <= most_owed_bytes)
      continue;
    follower.live = false;
    follower.owed = {};
    follower.owed_bytes = 0;
    if (ledger_ == nullptr)
      end(each, Error{Errc::limit_exceeded,
                      "the follower is too far behind, and no ledger keeps the journal"});
  }
}

void Followers::on_erased() {
  drafts_ = {};
  for (auto& [key, follower] : followers_) {
    follower.owed = {Pruned{{last_->value + 1}}};
    follower.reading = false;
    follower.drafted = {};
    go_live(follower);
  }
}

void Followers::add(const msg::FollowJournal& follow) {
  journal_.monitor(follow.follower.address());
  followers_.emplace(
      FollowerKey{follow.follower.id(), follow.ticket},
      Follower{follow.follower, std::min(follow.after, last_.value_or(follow.after))});
}

void Followers::on_more(const FollowerKey& key) {
  if (const auto found = followers_.find(key); found != followers_.end())
    found->second.ready = true;
}

void Followers::on(msg::PageRead& read) {
  const auto found = followers_.find(read.follower);
  if (found == followers_.end() || !std::exchange(found->second.reading, false))
    return;
  auto& follower = found->second;
  if (read.page && read.page->first.value > follower.place.value + 1)
    follower.owed.emplace_back(Pruned{read.page->first});
  if (read.page)
    for (auto& entry : read.page->entries)
      if (entry.seq <= *last_) // The ledger may answer for a write only after this.
        follower.owed.emplace_back(std::move(entry));
  if (follower.owed.empty())
    end(found, read.page ? Error{Errc::storage_failed, "the ledger has lost a part of the journal"}
                         : read.page.error());
}

void Followers::remove(const caf::actor_addr& who, std::optional<Ticket> ticket) {
  std::erase_if(followers_, [&](const auto& each) {
    const bool gone =
        each.second.actor.address() == who && (!ticket || each.first.second == *ticket);
    if (gone)
      journal_.demonitor(who);
    return gone;
  });
}

/// Each first gets what it is owed, whether or not it is ready.
void Followers::end_all(const Result<void>& result) {
  for (auto each = followers_.begin(); each != followers_.end(); each = end(each, result))
    send(each->first.second, each->second);
}

Followers::Map::iterator Followers::end(Map::iterator follower, const Result<void>& result) {
  const auto& actor = follower->second.actor;
  caf::anon_send(actor, msg::WatchEnded{follower->first.second, result});
  journal_.demonitor(actor.address());
  return followers_.erase(follower);
}

void Followers::settle() {
  for (auto& [key, follower] : followers_) {
    if (!last_ || !follower.ready || follower.reading)
      continue;
    if (!follower.live && follower.owed.empty())
      catch_up(key, follower);
    send(key.second, follower);
  }
}

void Followers::catch_up(const FollowerKey& key, Follower& follower) {
  if (follower.place < *last_ && ledger_ != nullptr) {
    follower.reading = true;
    return ledger_->read_journal(room_, {.after = follower.place, .limit = replay_page_entries},
                                 journal_.mailer<msg::PageRead>(key));
  }
  if (follower.place < *last_)
    follower.owed.emplace_back(Pruned{{last_->value + 1}});
  go_live(follower);
}

void Followers::go_live(Follower& follower) const {
  follower.live = true;
  if (!follower.synced)
    follower.owed.emplace_back(Synced{*last_});
  for (const auto kind : {EntryType::thinking, EntryType::message}) {
    const auto& draft = drafts_.at(slot_of(kind));
    if (const auto sent = follower.drafted.at(slot_of(kind)).bytes; draft.text.size() > sent)
      follower.owed.emplace_back(TextDelta{draft.turn, kind, draft.text.substr(sent)});
  }
}

void Followers::send(Ticket ticket, Follower& follower) const {
  if (follower.owed.empty())
    return;
  for (auto& item : follower.owed)
    std::visit(Overloaded{[&](JournalEntry& entry) {
                            follower.place = entry.seq;
                            conclude_drafts(follower.drafted, entry);
                            if (!tool_names_)
                              entry = without_tool_names(std::move(entry));
                          },
                          [&](const TextDelta& delta) {
                            auto& sent = follower.drafted.at(slot_of(delta.kind));
                            sent = {delta.turn, sent.bytes + delta.text.size()};
                          },
                          [&](const Synced&) { follower.synced = true; },
                          [&](const Pruned& pruned) {
                            follower.place = {pruned.first.value - 1};
                            follower.drafted = {};
                          }},
               item);
  follower.ready = false;
  follower.owed_bytes = 0;
  journal_.tell(follower.actor, msg::Entries{ticket, std::exchange(follower.owed, {}),
                                             journal_.handle<Accepts<msg::MoreEntries>>()});
}

} // namespace roomhost
