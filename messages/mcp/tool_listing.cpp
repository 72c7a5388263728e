#include <roomhost/messages/mcp/tool_listing.hpp>

#include <roomhost/messages/text.hpp>
#include <roomhost/messages/tool_policy.hpp>

#include <fmt/core.h>

#include <algorithm>

namespace roomhost::mcp {
namespace {

constexpr std::size_t own_tool_name_bytes = 256;

} // namespace

Result<bool> ToolListing::add_page(const Json& page) {
  ++pages_;
  const auto tools = page["tools"];
  if (!tools.is_array() && !follows_empty_cursor())
    return Error{Errc::invalid_catalog, "answered tools/list with no array of tools"};
  const auto known = names_.size();
  for (const auto& definition : tools.elements())
    if (auto added = add_tool(definition); !added)
      return added.error();
  const auto next = page["nextCursor"];
  if (next.missing() || (follows_empty_cursor() && names_.size() == known))
    return true;
  return follow(next);
}

Result<bool> ToolListing::follow(JsonView cursor) {
  cursor_ = cursor.text();
  if (!follows_empty_cursor() && !cursors_.insert(sha256_hex(cursor_)).second)
    return Error{Errc::invalid_catalog, "repeated a cursor while listing its tools"};
  if (pages_ >= settings_.limits.tool_pages)
    return too_much("has too many pages of tools", &Limits::tool_pages);
  return false;
}

Result<void> ToolListing::add_tool(JsonView definition) {
  const auto& limits = settings_.limits;
  auto name = definition["name"].string();
  if (name.empty())
    return Error{Errc::invalid_catalog,
                 fmt::format("lists a tool with no name (number {})", names_.size() + 1)};
  const auto lists = "lists the tool " + in_quotes(name);
  if (name.size() > own_tool_name_bytes)
    return Error{Errc::invalid_catalog,
                 fmt::format("{}, whose name is over {} bytes", lists, own_tool_name_bytes)};
  if (!names_.insert(name).second)
    return {};
  if (names_.size() > limits.tools_per_server)
    return too_much("has too many tools", &Limits::tools_per_server);
  // A tool that runs only as a task would refuse every call of ours.
  if (!tool_allowed(settings_.tool_policy, server_, name) ||
      definition["execution"]["taskSupport"].equals("required"))
    return {};

  // A copy, so that the catalog does not keep whole pages alive.
  const auto own = Json::trusted(std::string{definition.text()});
  ServerTool tool{std::move(name), own["title"].string(), own["description"].string(),
                  own.share(own["inputSchema"]), own};
  if (tool.title.empty())
    tool.title = own["annotations"]["title"].string();
  if (!tool.input_schema.is_object())
    return Error{Errc::invalid_catalog, lists + ", whose inputSchema is not an object"};
  if (tool.input_schema.text().size() > limits.schema_bytes)
    return too_much(lists + ", whose inputSchema is too large", &Limits::schema_bytes);
  if (tool.description.size() > limits.description_bytes)
    return too_much(lists + ", whose description is too long", &Limits::description_bytes);
  tools_.push_back(std::move(tool));
  return {};
}

ServerTools ToolListing::take() {
  std::sort(tools_.begin(), tools_.end(),
            [](const auto& left, const auto& right) { return left.name < right.name; });
  return std::make_shared<const std::vector<ServerTool>>(std::move(tools_));
}

Error ToolListing::too_much(std::string_view what, LimitMember limit) const {
  return over_limit(Errc::invalid_catalog, what, settings_.limits, limit);
}

} // namespace roomhost::mcp
