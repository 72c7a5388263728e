#pragma once

#include <roomhost/messages/http_url.hpp>
#include <roomhost/messages/provider/request.hpp>
#include <roomhost/messages/secrets.hpp>

namespace roomhost::provider {

using AgentHeaders = std::vector<std::pair<std::string_view, std::string_view>>;

/// The keys that a request presents, in any of the places where agents put one.
std::vector<std::string> keys_in(const AgentHeaders& headers, std::string_view target);

/// Where one provider's requests go, and what crosses in their headers and in those of replies.
class Endpoint {
public:
  /// Fails with `invalid_config`.
  static Result<Endpoint> of(const ProviderSpec& provider);

  HttpUrl url_for(const Target& target) const;
  /// The few of the agent's that the format needs, and over them the key and the spec's.
  Headers request_headers(const AgentHeaders& given) const;
  /// The few that a client needs, masked.
  Headers reply_headers(const Headers& given) const;

  const Secrets& secrets() const { return secrets_; }

private:
  const Format* format_ = nullptr;
  HttpUrl base_;
  /// By lower-case name.
  Headers own_headers_;
  Secrets secrets_;
};

} // namespace roomhost::provider
