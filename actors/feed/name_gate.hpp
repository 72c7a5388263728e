#pragma once

#include <roomhost/messages/event.hpp>

namespace roomhost {

/// Makes an event fit to publish: a tool's name is short and printable, and an error holds nothing
/// but its own masked detail.
void tidy(EventBody& body);

/// Takes out all that could say which tool is meant. A turn's own client keeps its questions whole.
void hide_tool_names(EventBody& body, bool for_own_client);

/// Whether `hide_tool_names` would change it, for someone who is not the turn's client.
bool shows_tool_names(const EventBody& body);

} // namespace roomhost
