#pragma once

#include <roomhost/messages/json/json.hpp>

#include <map>

namespace roomhost {

enum class SchemaRules {
  /// The model reads the schema as text, and no provider checks it.
  none,
  /// What OpenAI, Anthropic and Gemini all take.
  common,
  /// And an object that lists no properties says that it is open, or Anthropic is told otherwise.
  anthropic,
};

/// A tool's input schema in a form that model providers take, and the way back for its arguments.
/// One schema that a provider refuses would fail every request of the room.
class AgentParameters {
public:
  AgentParameters(Json original, SchemaRules rules);

  /// The original itself, unless it needs a change.
  const Json& schema() const { return schema_; }

  /// The arguments under the server's own names. All else keeps its spelling.
  Json for_server(const Json& arguments) const;

private:
  Json original_;
  Json schema_;
  /// The server's name for each property that the agent knows by another.
  std::map<std::string, std::string> original_names_;
};

} // namespace roomhost
