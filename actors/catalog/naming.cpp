#include <roomhost/actors/catalog/naming.hpp>

#include <roomhost/messages/text.hpp>

#include <fmt/core.h>

#include <algorithm>

namespace roomhost {
namespace {

constexpr std::size_t label_bytes = 256;

std::string endpoint_safe(std::string_view text) {
  std::string safe;
  for (; !text.empty(); text.remove_prefix(std::max<std::size_t>(utf8_length(text), 1)))
    safe += is_alphanumeric(text[0]) || text[0] == '-' ? text[0] : '_';
  return safe;
}

std::string label_words(std::string_view name) {
  std::string words;
  for (const char c : name) {
    if (c != '-' && c != '_' && c != '.' && c != ' ')
      words += c;
    else if (!words.ends_with(' '))
      words += ' ';
  }
  const auto trimmed = trim(words);
  return trimmed.empty() ? std::string{name}
                         : to_upper(trimmed.substr(0, 1)).append(trimmed.substr(1));
}

} // namespace

std::vector<std::string> agent_namespaces(const Snapshot& snapshot, const RoomSettings& settings) {
  std::vector<std::string> spaces;
  std::map<std::string, std::size_t> users;
  for (const auto& server : snapshot.servers)
    ++users[spaces.emplace_back(safe_name(server.spec.name, "server"))];
  const auto platform = settings.platform ? safe_name(settings.platform->name, "server") : "";
  for (std::size_t i = 0; i < spaces.size(); ++i) {
    auto& space = spaces[i];
    if (users[space] > 1 || space == platform || space.starts_with(platform + '_'))
      space = fmt::format("external_{}_{}", space, name_digest(snapshot.servers[i].spec.name));
  }
  return spaces;
}

std::string wanted_agent_name(const SnapshotServer& server, const std::string& space,
                              std::string_view tool) {
  auto name = safe_name(tool, "tool");
  if (server.canonical)
    return name;
  if (name.starts_with(space + '_'))
    name.erase(0, space.size() + 1);
  return fmt::format("mcp__{}_{}", space, name);
}

std::string wanted_endpoint_name(const SnapshotServer& server, std::string_view tool) {
  if (server.canonical || !server.spec.prefix)
    return endpoint_safe(tool);
  return endpoint_safe(server.spec.name) + "__" + endpoint_safe(tool);
}

std::string tool_label(std::string_view server, std::string_view tool, std::string_view title) {
  std::string label{trim(title)};
  if (label.empty()) {
    const auto repeated = safe_name(server, "server") + '_';
    const auto safe = safe_name(tool, "tool");
    const auto rest = safe.starts_with(repeated) ? safe.substr(repeated.size()) : std::string{tool};
    label = label_words(server) + ": " + label_words(rest);
  }
  return std::string{utf8_prefix(label, label_bytes)};
}

} // namespace roomhost
