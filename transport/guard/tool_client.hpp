#pragma once

namespace roomhost::guard {

/// An MCP server on stdio, for an agent that cannot use HTTP. It passes each message to the tool
/// endpoint at `http://127.0.0.1:PORT/…`, with `$ROOMHOST_TOOLS_TOKEN`, until its input ends.
/// Returns only if it cannot, with `errno` set.
void relay_stdio_to(const char* url);

} // namespace roomhost::guard
