#pragma once

#include <roomhost/transport/http/http_message.hpp>

namespace roomhost {

/// Gives a client's requests their `Authorization`, and gets a better one when it is refused. It is
/// used on the loop, and its work goes on when the request that caused it is given up.
class Authorizer {
public:
  /// A 401 or a 403.
  struct Refusal {
    HttpResponseHead head;
    /// The address that it came from. Empty through a proxy.
    std::string peer;
    /// The credential that was refused.
    std::string credential;
    /// Whether the request has been sent as often as it will be.
    bool final = false;
  };

  virtual ~Authorizer() = default;

  /// Whether `credential` can be used without `prepare`.
  virtual bool ready() const = 0;
  /// Yields whether there is a credential.
  virtual void prepare(Handler<bool> done) = 0;
  /// The header's value, or nothing.
  virtual std::string credential() const = 0;

  /// Yields true when there is a new credential to try, and false when the refusal stands as it is.
  /// Fails with `sign_in_required`, or with `unauthorized` and the reason why none can be had.
  virtual void answer(Refusal refusal, Handler<bool> done) = 0;

  /// About the last `sign_in_required`.
  virtual const std::string& sign_in_url() const = 0;
  virtual bool lacks_only_scope() const = 0;

  /// The latest tokens that the server has seen, and so might repeat.
  virtual const std::vector<std::string>& tokens() const = 0;

  /// Ends its work within `grace`, and calls `done` once it has no socket left.
  virtual void close(Millis grace, std::function<void()> done) = 0;
};

} // namespace roomhost
