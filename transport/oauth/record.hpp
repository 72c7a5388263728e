#pragma once

#include <roomhost/messages/spec.hpp>
#include <roomhost/transport/http/address_policy.hpp>
#include <roomhost/transport/oauth/wire.hpp>

#include <algorithm>

// What is kept of one room's sign-in at one server.

namespace roomhost::oauth {

using Seconds = std::chrono::seconds;
using WallTime = std::chrono::sys_seconds;

inline WallTime wall_now() {
  return std::chrono::floor<Seconds>(std::chrono::system_clock::now());
}

/// Whose sign-in it is.
struct Account {
  RoomId room;
  std::string name;
  HttpServer server;
};

/// Where tokens come from, and what they are for.
struct TokenSource {
  std::string issuer;
  std::string token_url;
  std::string resource;
  AddressPolicy address_policy;
};

/// roomhost, as one authorization server knows it.
struct Client {
  std::string id;
  /// Its `token_endpoint_auth_method`.
  std::string method;
  /// A secret, or a private key.
  std::string proof;
  /// The proof is the spec's, and is kept only while a callback needs it.
  bool configured = false;
  std::string redirect_url;
  /// Its secret may be wanted in the body instead: the metadata lists both ways.
  bool may_post = false;
};

struct Session {
  TokenSource source;
  Client client;
  Scopes scopes;
  std::string access_token;
  std::string refresh_token;
  /// Shortly before the access token runs out, if that is known.
  std::optional<WallTime> renew_at;

  bool has(const Scopes& wanted) const {
    return std::includes(scopes.begin(), scopes.end(), wanted.begin(), wanted.end());
  }
};

/// A sign-in that waits for its callback, with all that is needed to finish it.
struct Attempt {
  std::string state;
  std::string verifier;
  std::string url;
  WallTime expires;
  /// Whether the callback must name the issuer.
  bool names_issuer = false;
  std::string ca_file;
  /// With the scopes that were asked for, and no tokens yet.
  Session session;
};

struct Record {
  std::string server;
  /// What `binding_of` gave. A record with another is not this account's.
  std::string binding;
  /// The authorization server that all the rest is about.
  std::string issuer;
  /// What the server's challenges have said so far.
  std::string metadata_url;
  Scopes scopes;
  std::optional<Session> session;
  std::vector<Attempt> attempts;
  /// When the latest sign-ins were completed.
  std::vector<WallTime> completed;
};

/// Changes with the server's URL, and with the settings that its tokens depend on.
std::string binding_of(const HttpServer& server);

std::string write_record(const Record& record);
Record read_record(JsonView json);

} // namespace roomhost::oauth
