#include <roomhost/storage/etcd/mirror.hpp>

#include <roomhost/messages/backoff.hpp>
#include <roomhost/storage/etcd/layout.hpp>

namespace roomhost::etcd {
namespace {

constexpr std::size_t keys_per_page = 1000;
/// Large specs make slow pages.
constexpr Backoff page_timeouts{Millis{2000}, Millis{60'000}};
constexpr Millis pause_before_mending{100};
constexpr Millis suspicious_lag{750};
constexpr Millis longest_lag{3000};

} // namespace

Mirror::Mirror(Client& client, Listener listener)
    : client_{client}, listener_{std::move(listener)}, mending_{client.loop()},
      lag_check_{client.loop()} {}

void Mirror::start(Handler<void> done) {
  if (revision_)
    done({});
  else
    load(std::make_shared<std::vector<Entry>>(), {}, std::move(done));
}

void Mirror::stop() {
  watch_ = {};
  mending_.cancel();
  lag_check_.cancel();
  std::exchange(waiters_, {});
  std::exchange(catching_up_, {});
}

/// Every page is read at the revision of the first.
void Mirror::load(std::shared_ptr<std::vector<Entry>> entries, Revision at, Handler<void> done) {
  auto page = under(layout::live);
  if (!entries->empty())
    page.key = entries->back().key + '\0';
  page.limit = keys_per_page;
  page.at = at;
  const auto timeout = page_timeouts.after(entries->empty() ? 1 + failed_loads_ / 4 : 5);
  const auto take_page = [this, entries, at, done = std::move(done)](const Result<Outcome>& read) {
    failed_loads_ = read ? 0 : failed_loads_ + 1;
    if (!read)
      return done(read.error());
    entries->insert(entries->end(), read->all(0).begin(), read->all(0).end());
    const auto revision = at ? at : read->revision;
    if (read->all(0).size() == keys_per_page)
      return load(entries, revision, done);
    listener_.on_snapshot(*entries);
    revision_ = revision;
    watch();
    advance(revision);
    done({});
  };
  client_.commit(Transaction{}.get(page), take_page, {timeout, timeout * 2});
}

/// It starts at the revision that is known, not after it: etcd would let a watch start at the very
/// revision that was compacted, and leave out that revision's deletions.
void Mirror::watch() {
  watched_member_ = client_.member();
  watched_since_ = Clock::now();
  watch_ = client_.watch(
      watch_request(under(layout::live), revision_), [this](JsonView result) { take(result); },
      [this] {
        watch_ = {};
        mending_.set(pause_before_mending, [this] { mend(); });
      });
}

/// etcd never splits one revision's events over two results.
void Mirror::take(JsonView result) {
  auto reached = revision_;
  for (const auto& event : result["events"].elements()) {
    const auto entry = read_entry(event["kv"]);
    if (entry.modified <= revision_)
      continue;
    listener_.on_change(entry);
    reached = entry.modified;
  }
  advance(reached);
}

/// Reading at the known revision finds a member that answers, renews the credentials, and shows
/// whether the history since then is still there.
void Mirror::mend() {
  const auto again = [this](const Result<void>& mended) {
    if (!mended)
      mending_.set(pause_before_mending, [this] { mend(); });
  };
  const auto probed = [this, again](const Result<Outcome>& read) {
    if (read)
      watch();
    else if (read.error().code == Errc::storage_failed)
      load(std::make_shared<std::vector<Entry>>(), {}, again);
    else
      again(read.error());
  };
  client_.commit(Transaction{}.get({.key = layout::head, .at = revision_}), probed);
}

void Mirror::reopen() {
  if (!watch_ || Clock::now() - watched_since_ < suspicious_lag)
    return;
  watch_ = {};
  client_.distrust(watched_member_);
  mend();
}

void Mirror::advance(Revision revision) {
  revision_ = revision;
  while (!waiters_.empty() && waiters_.begin()->first <= revision_)
    waiters_.extract(waiters_.begin()).mapped().done({});
}

void Mirror::reach(Revision revision, Handler<void> done) {
  if (revision <= revision_)
    return done({});
  waiters_.emplace(revision, Waiter{Clock::now(), std::move(done)});
  if (!lag_check_.pending())
    lag_check_.set(suspicious_lag / 3, [this] { check_waiters(); });
}

void Mirror::check_waiters() {
  std::vector<Handler<void>> overdue;
  bool suspicious = false;
  for (auto waiter = waiters_.begin(); waiter != waiters_.end();) {
    const auto lag = Clock::now() - waiter->second.since;
    suspicious = suspicious || lag >= suspicious_lag;
    if (lag >= longest_lag)
      overdue.push_back(std::move(waiters_.extract(waiter++).mapped().done));
    else
      ++waiter;
  }
  if (suspicious)
    reopen();
  if (!waiters_.empty())
    lag_check_.set(suspicious_lag / 3, [this] { check_waiters(); });
  for (const auto& done : overdue)
    done(Error{Errc::unavailable, "etcd is late in reporting its changes", true});
}

void Mirror::catch_up(Handler<void> done) {
  catching_up_.push_back(std::move(done));
  if (!reading_head_)
    read_head();
}

void Mirror::read_head() {
  reading_head_ = true;
  const auto read = [this, all = std::exchange(catching_up_, {})](const Result<Outcome>& head) {
    reading_head_ = false;
    if (!catching_up_.empty())
      read_head();
    for (const auto& done : all)
      if (head)
        reach(head->one(0).modified, done);
      else
        done(head.error());
  };
  client_.commit(Transaction{}.get({layout::head}), read);
}

} // namespace roomhost::etcd
