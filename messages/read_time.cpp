#include <roomhost/messages/read_time.hpp>

#include <roomhost/messages/text.hpp>

#include <algorithm>

namespace roomhost {
namespace {

/// In `shape`, 0 stands for any digit.
bool has_shape(std::string_view text, std::string_view shape) {
  return std::ranges::equal(text, shape, [](char found, char wanted) {
    return wanted == '0' ? found >= '0' && found <= '9' : found == wanted;
  });
}

int digits_at(std::string_view text, std::size_t start, std::size_t count = 2) {
  return std::stoi(std::string{text.substr(start, count)});
}

std::optional<Millis> read_hours_and_minutes(std::string_view text) {
  if (!has_shape(text, "00:00") || digits_at(text, 0) > 23 || digits_at(text, 3) > 59)
    return std::nullopt;
  return std::chrono::hours{digits_at(text, 0)} + std::chrono::minutes{digits_at(text, 3)};
}

/// All that follows the date, as a time after midnight in UTC. A minute may have a leap second.
std::optional<Millis> read_time_of_day(std::string_view text) {
  if (!has_shape(text.substr(0, 9), "T00:00:00") || digits_at(text, 7) > 60)
    return std::nullopt;
  const auto minute = read_hours_and_minutes(text.substr(1, 5));
  Millis more = std::chrono::seconds{digits_at(text, 7)};
  text.remove_prefix(9);
  if (text.starts_with('.')) {
    const auto end = text.find_first_not_of("0123456789", 1);
    if (end == 1 || end == std::string_view::npos)
      return std::nullopt;
    more += Millis{digits_at(std::string{text.substr(1, end - 1)} + "00", 0, 3)};
    text.remove_prefix(end);
  }
  std::optional<Millis> offset;
  if (text == "Z")
    offset = Millis{0};
  else if (text.starts_with('+') || text.starts_with('-'))
    offset = read_hours_and_minutes(text.substr(1));
  if (!minute || !offset)
    return std::nullopt;
  return *minute + more + (text.starts_with('-') ? *offset : -*offset);
}

} // namespace

std::optional<WallTime> read_time(std::string_view text) {
  using Time = std::chrono::sys_time<Millis>;
  if (!has_shape(text.substr(0, 10), "0000-00-00"))
    return std::nullopt;
  const auto date =
      std::chrono::year{digits_at(text, 0, 4)} / digits_at(text, 5) / digits_at(text, 8);
  const auto time = text.size() == 10 ? Millis{0} : read_time_of_day(to_upper(text.substr(10)));
  if (!date.ok() || !time)
    return std::nullopt;
  return std::clamp<Time>(std::chrono::sys_days{date} + *time, {}, floor<Millis>(latest_time));
}

} // namespace roomhost
