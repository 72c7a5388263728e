#pragma once

#include <roomhost/testkit/fakes/handle.hpp>

#include <set>

namespace roomhost::testkit {

/// What a fake server lists: names, URIs and URI templates. An unset list is not offered.
struct FakeOffer {
  std::vector<std::string> tools{"echo"};
  std::optional<std::vector<std::string>> prompts;
  std::optional<std::vector<std::string>> resources;
  std::optional<std::vector<std::string>> templates;
  /// It speaks MCP 2026-07-28: it answers `discover`, and asks for input in its results.
  bool modern = false;
  /// The tools that it marks as such.
  std::set<std::string> idempotent;
};

/// One run of an MCP server. Its actions are `NAME: discover`, which it refuses as the legacy era
/// does, `NAME: initialize` and `NAME: list`, whose failure is its death, and these, whose failure
/// is a JSON-RPC error: `NAME: call TOOL`, `NAME: call METHOD` for a prompt, read or completion,
/// and `NAME: list prompts`, `resources` or `resourceTemplates` for each page of two items.
///
/// Each tool answers with its `credential` as text and its arguments as structured content. So do
/// those methods, with their params.
class FakeServer final : public FakePeer {
public:
  struct Call {
    RequestId id;
    std::string tool;
    Json arguments;
    bool answered = false;
    bool cancelled = false;
  };

  struct Elicitation {
    std::size_t call;
    /// JSON-RPC responses.
    std::vector<Json> answers;
  };

  FakeServer(Actions& actions, std::string name, Owner owner, ChannelSink sink,
             std::string credential, std::shared_ptr<const FakeOffer> offer)
      : FakePeer{actions, std::move(name), std::move(owner), std::move(sink)},
        credential_{std::move(credential)}, offer_{std::move(offer)} {}

  /// Its `TOKEN` variable or `Authorization` header.
  const std::string& credential() const { return credential_; }
  bool modern() const { return offer_->modern; }
  const std::vector<Call>& calls() const { return calls_; }
  const std::vector<Elicitation>& elicitations() const { return elicitations_; }
  const std::set<std::string>& subscriptions() const { return subscriptions_; }
  /// Every message that it was sent.
  const std::vector<Json>& heard() const { return heard_; }

  /// Each is about `calls()[call]`.
  void progress(std::size_t call);
  void answer(std::size_t call, std::string_view result);
  void refuse(std::size_t call, RequestFailed::Cause cause);
  /// Asks for a form with the one field `word`. Its message is the call's arguments.
  void elicit(std::size_t call);

  void announce_changed_tools();
  void announce_update(std::string_view uri);

  void send(Outgoing message) override;
  void withdraw(RequestId request, std::string notice) override;

private:
  void respond(RequestId id, std::string_view key, JsonView body);
  void take_listen(RequestId id, JsonView wanted);
  void notify(std::string_view method, JsonObject params);
  void take_call(RequestId id, const Json& request);
  void take_list(RequestId id, const Json& request, std::string member, std::string key,
                 std::optional<std::vector<std::string>> FakeOffer::*list);
  std::string greeting() const;
  std::string listing() const;

  std::string credential_;
  std::shared_ptr<const FakeOffer> offer_;
  std::vector<Call> calls_;
  std::vector<Elicitation> elicitations_;
  std::set<std::string> subscriptions_;
  std::vector<Json> heard_;
  RequestId listen_;
};

} // namespace roomhost::testkit
