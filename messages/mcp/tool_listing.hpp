#pragma once

#include <roomhost/messages/json/json.hpp>
#include <roomhost/messages/spec.hpp>

#include <set>

namespace roomhost {

/// A tool as its server lists it.
struct ServerTool {
  std::string name;
  std::string title;
  std::string description;
  Json input_schema;
  Json definition;

  bool operator==(const ServerTool& other) const {
    return definition.text() == other.definition.text();
  }
};

/// Valid, allowed by policy, and in order of name.
using ServerTools = std::shared_ptr<const std::vector<ServerTool>>;

namespace mcp {

/// Follows one `tools/list` through its pages. The server and settings outlive it.
class ToolListing {
public:
  ToolListing(const ServerSpec& server, const RoomSettings& settings)
      : server_{server}, settings_{settings} {}

  /// Takes a page, and says whether the list has ended. An error's detail is a clause about the
  /// server.
  Result<bool> add_page(const Json& page);

  /// For the next page; absent for the first.
  JsonView cursor() const { return JsonView{cursor_}; }

  /// Some servers send an empty cursor for "no more", so an error in answer to one ends the list.
  bool follows_empty_cursor() const { return cursor_ == "\"\""; }

  ServerTools take();

  /// A clause about the server for each tool, or part of one, that was not valid.
  const std::vector<std::string>& omissions() const { return omissions_; }

private:
  Result<void> add_tool(const std::string& name, JsonView definition);
  Result<bool> follow(JsonView cursor, bool filtered_out);
  Error too_much(std::string_view what, LimitMember limit) const;

  const ServerSpec& server_;
  const RoomSettings& settings_;
  std::size_t pages_ = 0;
  std::string cursor_;
  std::set<std::string> cursors_;
  std::set<std::string> names_;
  std::vector<ServerTool> tools_;
  std::vector<std::string> omissions_;
  /// Pages on which the filters left no tool.
  std::size_t filtered_pages_ = 0;
  /// A digest of each page's names. The names of tools that are not kept have no bound.
  std::set<std::string> page_digests_;
};

} // namespace mcp
} // namespace roomhost
