#pragma once

#include <roomhost/messages/read_time.hpp>
#include <roomhost/storage/usage_rows.hpp>

namespace roomhost {

struct UsageQuery {
  /// `room`, `model`, `day`, or a label's name. Empty: all is one group.
  std::string group_by;
  WallTime since;
  /// The first moment that is left out.
  WallTime until = latest_time;
};

/// Usage that has no such label is under no key.
using UsageGroups = std::map<std::optional<std::string>, Tally>;

/// The usage of all rooms, for a store that can keep `usage_rows`. Any node reads it, and only a
/// room's owner records. A record must come within a day of its request to replace another.
class UsageStore : public UsageLedger {
public:
  static constexpr std::size_t rows_read_at_once = 1000;

  void record_usage(RoomId room, UsageRecord record, Handler<void> done) final;

  /// It reads page by page, so that other calls are served in between. No group is empty.
  void sum_usage(const UsageQuery& query, Handler<UsageGroups> done);

  /// The first `rows_read_at_once` of them.
  virtual void read_rows(usage_rows::Range range, Handler<usage_rows::Rows> done) = 0;

protected:
  /// Applies `usage_rows::count` to the stored rows, whole or not at all.
  virtual void count_usage(RoomId room, UsageRecord record, Handler<void> done) = 0;
  virtual void erase_rows(usage_rows::Range range, Handler<void> done) = 0;

private:
  struct Summing;

  void add_pages(const std::shared_ptr<Summing>& summing);
  void erase_in_pages(const usage_rows::Range& range);

  /// A node stops without waiting for erasing or summing.
  template <class Step>
  auto while_alive(Step step) const {
    return [alive = std::weak_ptr{alive_}, step = std::move(step)](const auto& result) {
      if (!alive.expired())
        step(result);
    };
  }

  std::shared_ptr<bool> alive_ = std::make_shared<bool>();
  std::chrono::steady_clock::time_point next_erasing_;
};

} // namespace roomhost
