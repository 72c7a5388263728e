#pragma once

#include <roomhost/messages/spec.hpp>
#include <roomhost/messages/turn.hpp>
#include <roomhost/transport/port_forward.hpp>
#include <roomhost/transport/resource.hpp>

namespace roomhost {

/// Counts the requests of one relay.
using ModelRequestId = Serial<struct ModelRequestTag>;

/// What a relay reports. No usage has a cost, and no text holds a secret.
namespace model_request {

/// It has the stand-in key, was checked whole, and waits for `pass` or `stop`.
struct Arrived {
  ModelRequestId id;
  /// The agent's model, or one of `also_models`.
  std::string model;
  /// Marked `estimated`. Unset for one that only counts tokens, which is free.
  std::optional<Usage> estimate;
};

/// What the request has used so far, as its reply comes in. It is `estimated` until the provider
/// has given its final count, which is reported before the agent gets it.
struct Counted {
  ModelRequestId id;
  Usage usage;
};

/// The last report of a request that was not stopped, also of one that the agent left while it
/// waited. It comes before the agent gets an error.
struct Ended {
  enum class Trouble { none, key_refused, rate_limited, provider_failed };

  ModelRequestId id;
  /// Unset if the provider cannot have charged for it.
  std::optional<Usage> usage;
  Trouble trouble = Trouble::none;
  /// A clause with the provider as its subject: "answered HTTP 429: slow down".
  std::string detail;
  /// The agent did not wait for the end.
  bool left = false;
};

/// A request with the stand-in key failed its check, and was answered with this.
struct Refused {
  Error error;
};

using Report = std::variant<Arrived, Counted, Ended, Refused>;

} // namespace model_request

struct ModelRelayOptions {
  ProviderSpec provider;
  std::string model;
  /// The agent's network is restricted. It then comes through `forward`, and the provider runs or
  /// fetches for it only what `allow_tools` names.
  bool sealed = false;
  RoomId room;
};

/// How one generation's agent reaches its relay.
struct ModelAccess {
  /// Stands for the provider's base URL, with the same meaning.
  std::string url;
  std::string key;
  /// Set if it is sealed.
  std::optional<PortForward> forward;
};

/// Passes an agent's requests on to its provider, with the real key. Closing it cuts all of them
/// off, and nothing is reported after that.
class ModelRelay : public Resource {
public:
  virtual const ModelAccess& access() const = 0;

  /// Both do nothing for a request that has ended.
  virtual void pass(ModelRequestId request) = 0;
  /// Closes the request to the provider, if it was passed. The agent gets the error in the
  /// provider's format, or else a reply that breaks off. The request is not reported again.
  virtual void stop(ModelRequestId request, Error why) = 0;
};

/// It must not block.
using ModelSink = std::function<void(model_request::Report)>;

} // namespace roomhost
