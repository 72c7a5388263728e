#include <roomhost/node/commands/rooms/usage_table.hpp>

#include <roomhost/messages/text.hpp>
#include <roomhost/messages/to_json.hpp>

#include <fmt/core.h>

namespace roomhost {

std::string usage_table(std::string_view heading, const std::vector<JsonView>& groups,
                        std::string_view no_key) {
  auto width = std::max(heading.size(), no_key.size());
  for (const auto& group : groups)
    width = std::max(width, group["key"].string().size());
  std::string table;
  const auto add_row = [&](std::string_view key, const auto&... cells) {
    table += fmt::format("{:{}}  {:>11}  {:>11}  {:>11}  {:>11}  {:>11}{}\n", key, width, cells...);
  };
  add_row(printable(heading), "INPUT", "OUTPUT", "CACHE READ", "CACHE WRITE", "COST", "");
  for (const auto& group : groups) {
    const auto usage = usage_in(group["usage"]);
    add_row(printable(group["key"].is_string() ? group["key"].string() : no_key), usage.input,
            usage.output, usage.cache_read, usage.cache_write, fmt::format("${:.4f}", usage.cost),
            usage.estimated ? "  estimated" : "");
  }
  return table;
}

} // namespace roomhost
