#include "actors/real/fault_server.hpp"

#include <roomhost/actors/mcp_server/client_session.hpp>

#include <fmt/core.h>

// What only a transport with a stream for each request asks of a session.

namespace roomhost::test {
namespace {

struct OwnStream final : ClientChannel {
  bool streams() const override { return false; }
  void send(std::string /*message*/, Urgency /*urgency*/) override {}
  void reply(ClientReply got) override { replied.handler()(got.text); }

  Pending<std::string> replied;
};

struct SharedIdClient {
  struct Asked {
    Pending<std::string> reply;
    ClientChannelPtr channel;
  };

  Asked send(std::string message) {
    const auto channel = std::make_shared<OwnStream>();
    session->receive(ClientMessage{must(Json::parse(std::move(message)))}, channel);
    return {channel->replied, channel};
  }

  /// Every call has id 1.
  Asked call(std::string_view tool, std::string_view text = "") {
    return send(fmt::format(R"({{"jsonrpc":"2.0","id":1,"method":"tools/call",)"
                            R"("params":{{"name":"s__{}","arguments":{{"text":"{}"}}}}}})",
                            tool, text));
  }

  std::string answer_to(const Asked& asked) {
    const auto reply = must(Json::parse(must(real.wait(asked.reply))));
    return text_of({reply.share(reply["result"])});
  }

  RealHost real;
  FaultServer server{real, "s"};
  RoomId room = real.put("room", settings_with({server.spec}));
  std::unique_ptr<ClientSession> session = std::make_unique<ClientSession>(
      real.loop(), real.host(), room, ClientSession::Options{ClientSession::EqualIds::allow});
};

TEST_CASE_METHOD(SharedIdClient, "a cancel that names a shared id hits neither call",
                 "[fault14][T2][T3]") {
  const auto first = call("hold", "first");
  const auto second = call("hold", "second");
  server.wait_to_see(real, "tools/call", 2);

  send(R"({"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}})");
  call("release");
  CHECK(answer_to(second) == "second");
  CHECK(answer_to(first) == "first");
  CHECK(server.count("notifications/cancelled") == 0);
}

TEST_CASE_METHOD(SharedIdClient, "giving up one request leaves its namesake", "[T3]") {
  const auto given_up = call("hold", "given up");
  const auto kept = call("hold", "kept");
  server.wait_to_see(real, "tools/call", 2);

  session->give_up(*given_up.channel);
  CHECK(must(real.wait(given_up.reply)).empty());
  server.wait_to_see(real, "notifications/cancelled");
  call("release");
  CHECK(answer_to(kept) == "kept");
  CHECK(server.count("notifications/cancelled") == 1);
}

TEST_CASE_METHOD(SharedIdClient, "a session outlives a generation and its calls do not", "[T5]") {
  const auto fenced = call("hold");
  server.wait_to_see(real, "tools/call");

  must(real.retire(room));
  CHECK_THAT(answer_to(fenced), Catch::StartsWith("generation_retired: "));
  CHECK(answer_to(call("say", "next")) == "next");
}

TEST_CASE_METHOD(SharedIdClient, "a session that is dropped cancels its calls in silence", "[T5]") {
  const auto orphan = call("hold");
  server.wait_to_see(real, "tools/call");

  session.reset();
  server.wait_to_see(real, "notifications/cancelled");
  CHECK(real.status(room).pending_calls == 0);
  CHECK_FALSE(orphan.reply.done());
}

} // namespace
} // namespace roomhost::test
