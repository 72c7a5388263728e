#pragma once

#include <roomhost/node/api/request.hpp>

namespace roomhost::serve {

/// Gives the room a turn, and answers in the way that the request's headers ask for: with its
/// outcome, with its events, or with its number. The turn goes on if the client leaves.
void submit_turn(const Request& request, Prompt prompt, Json metadata);

} // namespace roomhost::serve
