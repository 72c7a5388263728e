#pragma once

#include <roomhost/messages/provider/format.hpp>

namespace roomhost::provider {

/// What one agent may ask of its provider.
struct Rules {
  ProviderSpec provider;
  std::string model;
  /// The provider runs or fetches only what `allow_tools` names.
  bool sealed = false;

  /// The spec's name for a model that a request names, if it is allowed.
  Result<std::string> find_model(const std::string& name) const;
};

/// A request's line, once it is known to be one that is relayed.
struct Target {
  Route route;
  /// Below the provider's base.
  std::string path;
  /// Without the agent's key.
  std::vector<std::string> query;
};

/// Nothing is decoded or resolved, so a path is relayed only in its one plain spelling.
Result<Target> check_target(const Format& format, std::string_view method, std::string_view target);

struct CheckedBody {
  /// As it came, but that it asks for usage where the format needs that.
  std::string text;
  /// By the spec's name.
  std::string model;
  /// Of its input, in tokens.
  std::uint64_t estimate = 0;
  /// The first answer that finishes is then not the end of the reply.
  bool several_answers = false;
};

/// An error says why, and what to set.
Result<CheckedBody> check_body(const Rules& rules, const Route& route, std::string body);

} // namespace roomhost::provider
