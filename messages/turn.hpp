#pragma once

#include <roomhost/messages/error.hpp>
#include <roomhost/messages/ids.hpp>
#include <roomhost/messages/json/json.hpp>

#include <optional>
#include <string>
#include <vector>

namespace roomhost {

struct Image {
  /// Base64.
  std::string data;
  std::string mime_type;
};

struct Prompt {
  std::string text;
  std::vector<Image> images;
};

/// Tokens, and their cost in US dollars where the model's prices are known.
struct Usage {
  std::uint64_t input = 0;
  std::uint64_t output = 0;
  std::uint64_t cache_read = 0;
  std::uint64_t cache_write = 0;
  double cost = 0;
  /// Some of it stands for a request that the provider has not counted, or not yet.
  bool estimated = false;

  std::uint64_t tokens() const { return input + output + cache_read + cache_write; }
  Usage& operator+=(const Usage& more) {
    input += more.input;
    output += more.output;
    cache_read += more.cache_read;
    cache_write += more.cache_write;
    cost += more.cost;
    estimated = estimated || more.estimated;
    return *this;
  }
};

enum class TurnStatus { completed, cancelled, failed };

struct TurnOutcome {
  TurnId turn;
  TurnStatus status = TurnStatus::completed;
  /// The agent's last message, or as much of it as was said.
  std::string text;
  std::string model;
  Usage usage;
  std::optional<Error> error;
  /// False if the host's ledger has failed to save it, or has not yet said.
  bool stored = true;
};

inline TurnOutcome failed_turn(TurnId turn, Error cause) {
  return {.turn = turn, .status = TurnStatus::failed, .error = std::move(cause)};
}

/// What makes a retry join its turn. Both are hashes, so the key is not kept.
struct Idempotency {
  /// Empty: the request is never a retry.
  std::string key;
  std::string request;
};

/// One call of a tool, as the journal names it.
struct ToolUse {
  /// Unique in its room.
  std::string id;
  /// For an MCP tool, what its server calls it.
  std::string name;
  /// Empty for a built-in tool.
  std::string server;
  Json arguments;
};

/// What the agent, or a server that it calls, asks the room's client.
struct Question {
  QuestionId id;
  std::string title;
  /// The answers to choose from. Empty when any text will do.
  std::vector<std::string> options;
  /// Set when a server asks.
  std::string server;
  /// The text of a JSON Schema. When set, the answer is the text of an object that fits it.
  std::string schema;
  /// Set when the server asks for consent to have this page opened.
  std::string url;
  /// Set for an approval: the call that will run if the answer is `Approve`.
  std::optional<ToolUse> tool;
};

struct OpenQuestion {
  TurnId turn;
  Question question;
  WallTime expires_at;
};

/// One of the options, or text. Nothing is a refusal.
using Answer = std::optional<std::string>;

} // namespace roomhost
