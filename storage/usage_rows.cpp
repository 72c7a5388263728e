#include <roomhost/storage/usage_rows.hpp>

#include <roomhost/messages/text.hpp>
#include <roomhost/messages/to_json.hpp>

#include <fmt/core.h>

namespace roomhost::usage_rows {
namespace {

using std::chrono::days;
using std::chrono::hours;

struct Level {
  std::string_view folder;
  Millis step;
  /// How old a bound may be, and still be read to this step.
  Millis reach;

  WallTime start_of(WallTime time) const { return time - time.time_since_epoch() % step; }
  std::string key_at(WallTime time) const { return std::string{folder} + rfc3339(start_of(time)); }
};

constexpr std::array levels{Level{"sums/requests/", Millis{1}, hours{24}},
                            Level{"sums/hours/", hours{1}, days{60}},
                            Level{"sums/days/", days{1}, Millis::max()}};
constexpr std::size_t kind_digits = 24;

WallTime readable_bound(WallTime bound, WallTime now) {
  const auto age = floor<Millis>(now - bound);
  return std::ranges::find_if(levels, [&](const Level& level) { return age <= level.reach; })
      ->start_of(bound);
}

std::string_view from_part(std::string_view key, int part) {
  while (part-- > 0)
    key.remove_prefix(key.find('/') + 1);
  return key;
}

JsonObject kind_of(const UsageRecord& record) {
  return JsonObject{}.add("model", record.model).add("labels", record.labels);
}

} // namespace

std::string total_key(const RoomId& room) {
  return "totals/" + room.value;
}

Keys keys_of(const RoomId& room, const UsageRecord& record) {
  const auto key = [&](const Level& level, std::string_view name) {
    return fmt::format("{}/{}/{}", level.key_at(record.time), room.value, name);
  };
  const auto id = fmt::format("{}.{}", record.id.generation.value, record.id.request);
  const auto kind = sha256_hex(kind_of(record).take()).substr(0, kind_digits);
  return {key(levels[0], id), key(levels[1], kind), key(levels[2], kind), total_key(room)};
}

void count(Rows& rows, const Keys& keys, const UsageRecord& record) {
  const Tally earlier{JsonView{rows[keys.front()]}};
  for (const auto& key : keys) {
    Tally sum{JsonView{rows[key]}};
    sum -= earlier;
    sum += Tally{record.usage};
    auto row = key == keys.back() ? JsonObject{} : kind_of(record);
    rows[key] = sum.add_to(row).take();
  }
}

std::vector<Range> covering(WallTime since, WallTime until, WallTime now) {
  since = readable_bound(since, now);
  until = readable_bound(until, now);
  std::vector<Range> ranges;
  const auto add = [&](const Level& level, WallTime from, WallTime to) {
    if (from < to)
      ranges.push_back({level.key_at(from), level.key_at(to)});
  };
  // Each level gives the two ends that the next one is too coarse for.
  std::size_t level = 0;
  for (; level + 1 < levels.size(); ++level) {
    const auto& next = levels.at(level + 1);
    const auto first_whole = next.start_of(since + next.step - Millis{1});
    const auto end_of_whole = next.start_of(until);
    if (first_whole >= end_of_whole)
      break;
    add(levels.at(level), since, first_whole);
    add(levels.at(level), end_of_whole, until);
    since = first_whole;
    until = end_of_whole;
  }
  add(levels.at(level), since, until);
  return ranges;
}

std::vector<Range> expired(WallTime now) {
  std::vector<Range> ranges;
  for (std::size_t i = 0; i + 1 < levels.size(); ++i) {
    const auto& level = levels.at(i);
    // An end reaches back by up to one coarser step. The second is for clocks that differ.
    const auto kept = level.reach + 2 * levels.at(i + 1).step;
    ranges.push_back({std::string{level.folder}, level.key_at(now - kept)});
  }
  return ranges;
}

std::string_view day_in(std::string_view key) {
  const auto time = from_part(key, 2);
  return time.substr(0, time.find('T'));
}

std::string_view room_in(std::string_view key) {
  const auto rest = from_part(key, 3);
  return rest.substr(0, rest.find('/'));
}

} // namespace roomhost::usage_rows
