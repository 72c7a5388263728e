#pragma once

#include <roomhost/messages/relay.hpp>
#include <roomhost/messages/turn.hpp>

// A server's elicitation during the agent's call, as a question to the room's client.

namespace roomhost {

/// The `ClientCapabilities` of a caller that takes forms and URLs, and nothing else.
Json elicitation_capability();

/// With no id.
Question question_of(const InputRequest& request);

/// Fails, naming the field, unless the answer is one that the question allows.
Result<void> check_answer(const Question& question, const Answer& answer);

/// MCP's `ElicitResult` for an answer that has passed that check.
Json elicitation_result(const Answer& answer);

} // namespace roomhost
