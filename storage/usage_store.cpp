#include <roomhost/storage/usage_store.hpp>

namespace roomhost {
namespace {

constexpr std::chrono::minutes between_erasings{10};

std::optional<std::string> group_of(const std::string& group_by, std::string_view key,
                                    JsonView row) {
  if (group_by == "room")
    return std::string{usage_rows::room_in(key)};
  if (group_by == "day")
    return std::string{usage_rows::day_in(key)};
  const auto value = group_by == "model" ? row["model"] : row["labels"][group_by];
  return value.present() ? std::optional{value.string()} : std::nullopt;
}

} // namespace

void UsageStore::record_usage(RoomId room, UsageRecord record, Handler<void> done) {
  const auto erase_if_due = while_alive([this](const Result<void>& counted) {
    const auto now = std::chrono::steady_clock::now();
    if (!counted || now < next_erasing_)
      return;
    next_erasing_ = now + between_erasings;
    for (const auto& range : usage_rows::expired(WallTime::clock::now()))
      erase_in_pages(range);
  });
  count_usage(std::move(room), std::move(record),
              [erase_if_due, done = std::move(done)](const Result<void>& counted) {
                erase_if_due(counted);
                done(counted);
              });
}

/// What it fails to erase goes the next time.
void UsageStore::erase_in_pages(const usage_rows::Range& range) {
  const auto go_on = while_alive([this, range](const Result<void>& erased) {
    if (erased)
      erase_in_pages(range);
  });
  read_rows(range, while_alive([this, range, go_on](const Result<usage_rows::Rows>& page) {
              if (page && !page->empty())
                erase_rows({range.first, usage_rows::just_after(page->rbegin()->first)}, go_on);
            }));
}

struct UsageStore::Summing {
  std::string group_by;
  std::vector<usage_rows::Range> unread;
  Handler<UsageGroups> done;
  UsageGroups groups;
};

void UsageStore::sum_usage(const UsageQuery& query, Handler<UsageGroups> done) {
  auto ranges = usage_rows::covering(query.since, query.until, WallTime::clock::now());
  add_pages(std::make_shared<Summing>(Summing{query.group_by, std::move(ranges), std::move(done)}));
}

void UsageStore::add_pages(const std::shared_ptr<Summing>& summing) {
  if (summing->unread.empty())
    return summing->done(std::move(summing->groups));
  const auto add = [this, summing](const Result<usage_rows::Rows>& page) {
    if (!page)
      return summing->done(page.error());
    for (const auto& [key, value] : *page)
      if (const Tally tally{JsonView{value}}; tally != Tally{})
        summing->groups[group_of(summing->group_by, key, JsonView{value})] += tally;
    if (page->size() < rows_read_at_once)
      summing->unread.pop_back();
    else
      summing->unread.back().first = usage_rows::just_after(page->rbegin()->first);
    add_pages(summing);
  };
  read_rows(summing->unread.back(), while_alive(add));
}

} // namespace roomhost
