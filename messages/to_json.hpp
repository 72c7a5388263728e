#pragma once

#include <roomhost/messages/event.hpp>
#include <roomhost/messages/json/writer.hpp>
#include <roomhost/messages/tool.hpp>

// How roomhost's own values are spelt on the command line and over HTTP.

namespace roomhost {

std::string_view name_of(RoomState state);
std::string_view name_of(ServerState state);
std::string_view name_of(ActivityKind kind);
std::string_view name_of(TurnStatus status);
std::string_view name_of(CallOutcome outcome);
std::string_view name_of(LoadMode mode);
std::vector<std::string> names_of(const AgentCapabilities& has);

/// The event's `type`.
std::string_view name_of(const EventBody& body);

JsonObject to_json(const Error& error);
JsonObject to_json(const Tool& tool);
JsonObject to_json(const TurnOutcome& outcome);
JsonObject to_json(const RoomStatus& status);
JsonObject to_json(const Event& event);
JsonObject to_json(const Usage& usage);
JsonObject to_json(const ToolUse& tool);
JsonObject to_json(const OpenQuestion& open);

/// As in `2026-01-31T12:00:00.000Z`.
std::string rfc3339(WallTime time);

/// The same, without the room, the generation and the time.
JsonObject what_happened(const Event& event);

/// Reads back what `to_json` wrote.
TurnOutcome turn_outcome_in(JsonView json);
Error stored_error_in(JsonView json);
Usage usage_in(JsonView json);

} // namespace roomhost
