#pragma once

#include <roomhost/messages/json/json.hpp>
#include <roomhost/messages/relay.hpp>

// A strict client rejects a whole list for one wrong definition, and a room's list holds those of
// many servers. So what can have only one meaning is mended here, and the rest is left out. What is
// valid keeps its bytes.

namespace roomhost::mcp {

/// Clauses about a server, each of which names something that was left out.
using Omissions = std::vector<std::string>;

/// No more than this are noted of one list, or reported of one connection.
inline constexpr std::size_t most_omissions = 100;

/// A copy of the definition that is fit to be listed, or absent if the tool must be left out.
Json mend_tool(JsonView definition, Omissions& omissions);

/// The same for each item of a page of prompts, resources or templates. The result of any other
/// method comes back as it is.
Json mend_page(Method method, Json result, Omissions& omissions);

} // namespace roomhost::mcp
