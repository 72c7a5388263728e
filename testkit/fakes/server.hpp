#pragma once

#include <roomhost/testkit/fakes/handle.hpp>

namespace roomhost::testkit {

/// One life of an MCP server. Its deeds are `NAME: discover`, which it refuses as the legacy era
/// does, `NAME: initialize` and `NAME: list`, whose failure is its death, and `NAME: call TOOL`,
/// whose failure is a JSON-RPC error.
///
/// Each tool answers with its `credential` as text and its arguments as structured content.
class FakeServer final : public FakePeer {
public:
  struct Call {
    RequestId id;
    std::string tool;
    Json arguments;
    bool answered = false;
    bool cancelled = false;
  };

  FakeServer(Deeds& deeds, std::string name, Owner owner, ChannelSink sink, std::string credential,
             std::shared_ptr<const std::vector<std::string>> tools)
      : FakePeer{deeds, std::move(name), std::move(owner), std::move(sink)},
        credential_{std::move(credential)}, tools_{std::move(tools)} {}

  /// Its `TOKEN` variable or `Authorization` header.
  const std::string& credential() const { return credential_; }
  const std::vector<Call>& calls() const { return calls_; }
  /// Every message that it was sent.
  const std::vector<Json>& heard() const { return heard_; }

  /// Each is about `calls()[call]`.
  void progress(std::size_t call);
  void answer(std::size_t call, std::string_view result);
  void refuse(std::size_t call, RequestFailed::Cause cause);

  void announce_changed_tools();

  void send(Outgoing message) override;
  void withdraw(RequestId request, std::string notice) override;

private:
  void respond(RequestId id, std::string_view key, JsonView body);
  void take_call(RequestId id, const Json& request);
  std::string listing() const;

  std::string credential_;
  std::shared_ptr<const std::vector<std::string>> tools_;
  std::vector<Call> calls_;
  std::vector<Json> heard_;
};

} // namespace roomhost::testkit
