#pragma once

#include <roomhost/testkit/fakes/handle.hpp>

namespace roomhost::testkit {

/// One generation's model relay, with the provider behind it. Each request that is passed on is
/// the action `provider: reply`, whose failure is an HTTP 500. Hold that to keep it under way.
class FakeRelay final : public FakeHandle, public ModelRelay {
public:
  static constexpr Usage usual_estimate{.input = 70, .estimated = true};
  static constexpr Usage usual_reply{.input = 60, .output = 20, .cache_read = 15, .cache_write = 5};

  enum class Stage { waiting, passed, ended, stopped };

  struct Request {
    Stage stage = Stage::waiting;
    /// What the provider's reply will count.
    Usage reply;
    bool was_passed = false;
    std::optional<Error> stopped_with;
  };

  FakeRelay(Actions& actions, Owner owner, ModelRelayOptions options, ModelSink sink);

  const ModelRelayOptions& options() const { return options_; }
  const std::map<ModelRequestId, Request>& requests() const { return requests_; }
  const Request& request(ModelRequestId id) const { return requests_.at(id); }
  std::size_t count(Stage stage) const;

  /// A request from the agent. An empty `model` is the agent's own.
  ModelRequestId ask(const Usage& reply = usual_reply, std::string model = {});
  /// Reports anything else, as the real relay would. An `Ended` ends its request.
  void report(model_request::Report report);

  /// Sees each request as it is passed on.
  std::function<void(ModelRequestId)> on_pass;

  const ModelAccess& access() const override { return access_; }
  void pass(ModelRequestId id) override;
  void stop(ModelRequestId id, Error why) override;
  void close(Millis /*timeout*/, Handler<void> done) override { begin_close(std::move(done)); }

private:
  ModelRelayOptions options_;
  ModelSink sink_;
  ModelAccess access_;
  std::map<ModelRequestId, Request> requests_;
};

} // namespace roomhost::testkit
