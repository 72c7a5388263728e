#include <roomhost/messages/journal.hpp>

#include <roomhost/messages/json/writer.hpp>

#include <algorithm>
#include <array>

namespace roomhost {
namespace {

constexpr auto entry_type_names = std::to_array<std::string_view>(
    {"turn.queued", "turn.started", "turn.resumed", "turn.steered", "message", "thinking",
     "tool.started", "tool.ended", "question.opened", "question.closed", "usage", "notice",
     "turn.ended", "files.changed", "rewound", "forked"});
static_assert(entry_type_names.size() == static_cast<std::size_t>(EntryType::forked) + 1);

constexpr auto revealing_members =
    std::to_array<std::string_view>({"name", "server", "arguments", "result", "error", "cut"});

} // namespace

std::string_view name_of(EntryType type) {
  return entry_type_names.at(static_cast<std::size_t>(type));
}

JournalEntry journal_entry_in(Json json) {
  const auto number = [&](std::string_view key) -> std::uint64_t {
    return json[key].integer().value_or(0);
  };
  JournalEntry entry{{number("seq")}, {number("turn")}};
  const auto type = json["type"].string();
  if (const auto* known = std::find(entry_type_names.begin(), entry_type_names.end(), type);
      known != entry_type_names.end())
    entry.type = static_cast<EntryType>(known - entry_type_names.begin());
  entry.json = std::move(json);
  return entry;
}

JournalEntry without_tool_names(JournalEntry entry) {
  if (entry.type != EntryType::tool_started && entry.type != EntryType::tool_ended)
    return entry;
  JsonObject shown;
  for (const auto& member : entry.json.members())
    if (std::find(revealing_members.begin(), revealing_members.end(), member.key.string()) ==
        revealing_members.end())
      shown.add(member);
  entry.json = shown.json();
  return entry;
}

} // namespace roomhost
