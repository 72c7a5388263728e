#pragma once

#include <roomhost/messages/json/json.hpp>
#include <roomhost/messages/provider.hpp>
#include <roomhost/messages/text.hpp>
#include <roomhost/messages/turn.hpp>

namespace roomhost::provider {

class Fields;
class Inspection;

using Names = std::vector<std::string_view>;

/// A path that is relayed.
struct Route {
  /// It only counts tokens.
  bool free = false;
  /// Empty unless the path names it.
  std::string model;
};

/// A place in a reply, or in one of its events: keys with `/` between them. Arrays are passed
/// through.
struct ReplyPart {
  enum class Role {
    /// What the model generated.
    text,
    usage,
    /// Unless it is null, the model has finished.
    finish,
    /// Usage that is given only once the model has finished.
    final_usage,
    /// An object, or only its message.
    error,
    /// The code of an error that is only a message.
    error_code,
  };

  std::string_view path;
  Role role;
};

/// All that differs between providers' APIs.
struct Format {
  /// The base that the provider's own SDK takes.
  std::string_view default_url;
  /// What clients expect such a base to end in.
  std::string_view base_path;
  /// By the path below the base, as it was spelt.
  std::optional<Route> (*route)(std::string_view path);
  /// For a refusal.
  std::string_view routes;
  /// The only pairs that a query may hold.
  Names queries;
  /// Where the provider takes its key. In `authorization` it is a bearer token.
  Names key_headers;
  /// Those of the agent's that are passed on.
  Names headers;

  void (*inspect)(Inspection& inspection, const Fields& body);
  void (*inspect_tool)(Inspection& inspection, const Fields& tool);
  /// Keys in a conversation whose values the provider does not act on, such as a call's arguments.
  Names inert_keys;
  /// Types of blocks whose `url` only records where something came from.
  Names record_types;

  std::vector<ReplyPart> reply_parts;
  /// `before` is what earlier events gave.
  Usage (*read_usage)(JsonView usage, const Usage& before);
  std::string (*error_body)(unsigned status, const Error& error);
};

const Format& format_of(ProviderApi api);

const Format& anthropic_format();
const Format& openai_chat_format();
const Format& openai_responses_format();
const Format& gemini_format();

/// Zero for anything but a positive number. Sums of these do not overflow.
std::uint64_t tokens_in(JsonView count);

/// A guess, for that many bytes.
constexpr std::uint64_t tokens_in_text(std::size_t bytes) {
  return (bytes + 3) / 4;
}

/// The status for an error of the relay's own. It is one that clients retry only if that may help.
unsigned status_for(const Error& error);

} // namespace roomhost::provider
