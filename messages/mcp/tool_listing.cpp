#include <roomhost/messages/mcp/tool_listing.hpp>

#include <roomhost/messages/mcp/definitions.hpp>
#include <roomhost/messages/text.hpp>
#include <roomhost/messages/tool_policy.hpp>

#include <fmt/core.h>

#include <algorithm>

namespace roomhost::mcp {
namespace {

constexpr std::size_t own_tool_name_bytes = 256;
/// Pages of tools that are filtered out count for little, but a list must still end.
constexpr std::size_t filtered_pages_per_page = 32;

} // namespace

Result<bool> ToolListing::add_page(const Json& page) {
  const auto tools = page["tools"];
  if (!tools.is_array() && !follows_empty_cursor())
    return Error{Errc::invalid_catalog, "answered tools/list with no array of tools"};
  const auto known = names_.size();
  bool any_wanted = false;
  std::string passed_over;
  for (const auto& definition : tools.elements()) {
    const auto name = definition["name"].string();
    // A tool that runs only as a task would refuse every call of ours.
    const bool wanted = tool_allowed(settings_.tool_policy, server_, name) &&
                        !definition["execution"]["taskSupport"].equals("required");
    any_wanted = any_wanted || wanted;
    if (wanted && !names_.contains(name))
      if (auto added = add_tool(name, definition); !added)
        return added.error();
    if (!names_.contains(name))
      passed_over += name + '\n';
  }
  const bool others_are_new =
      !passed_over.empty() && page_digests_.insert(sha256_hex(passed_over)).second;
  const auto next = page["nextCursor"];
  if (next.missing() || (follows_empty_cursor() && names_.size() == known && !others_are_new))
    return true;
  return follow(next, others_are_new && !any_wanted);
}

Result<bool> ToolListing::follow(JsonView cursor, bool filtered_out) {
  cursor_ = cursor.text();
  if (!follows_empty_cursor() && !cursors_.insert(sha256_hex(cursor_)).second)
    return Error{Errc::invalid_catalog, "repeated a cursor while listing its tools"};
  ++(filtered_out ? filtered_pages_ : pages_);
  if (std::max(pages_, filtered_pages_ / filtered_pages_per_page) >= settings_.limits.tool_pages)
    return too_much("has too many pages of tools", &Limits::tool_pages);
  return false;
}

Result<void> ToolListing::add_tool(const std::string& name, JsonView definition) {
  const auto& limits = settings_.limits;
  const auto lists = "lists the tool " + in_quotes(name);
  if (name.size() > own_tool_name_bytes)
    return Error{Errc::invalid_catalog,
                 fmt::format("{}, whose name is over {} bytes", lists, own_tool_name_bytes)};
  // A copy, so that the catalog does not keep whole pages alive.
  const auto own = mend_tool(definition, omissions_);
  if (!own.present())
    return {};
  ServerTool tool{name, own["title"].string(), own["description"].string(),
                  own.share(own["inputSchema"]), own};
  if (tool.title.empty())
    tool.title = own["annotations"]["title"].string();
  if (definition["inputSchema"].text().size() > limits.schema_bytes)
    return too_much(lists + ", whose inputSchema is too large", &Limits::schema_bytes);
  if (tool.description.size() > limits.description_bytes)
    return too_much(lists + ", whose description is too long", &Limits::description_bytes);
  if (tools_.size() == limits.tools_per_server)
    return too_much("has too many tools", &Limits::tools_per_server);
  names_.insert(name);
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
