#pragma once

#include <roomhost/actors/mcp_server/client_channel.hpp>
#include <roomhost/messages/json/writer.hpp>

namespace roomhost {

/// Gathers the replies to a batch's messages into one.
class BatchChannel final : public ClientChannel {
public:
  BatchChannel(ClientChannelPtr client, std::size_t messages)
      : client_{std::move(client)}, unanswered_{messages} {}

  bool is_http() const override { return client_->is_http(); }
  std::string_view header(std::string_view name) const override { return client_->header(name); }
  bool streams() const override { return client_->streams(); }
  void send(std::string message, Urgency urgency) override;
  void reply(ClientReply reply) override;
  const OpenSpan* span() const override { return client_->span(); }
  bool names_tools() const override { return client_->names_tools(); }

private:
  void collect(JsonView answer);

  ClientChannelPtr client_;
  std::size_t unanswered_;
  JsonArray answers_;
  std::size_t bytes_ = 0;
};

} // namespace roomhost
