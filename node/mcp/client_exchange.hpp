#pragma once

#include <roomhost/messages/json/writer.hpp>
#include <roomhost/node/mcp/answers.hpp>
#include <roomhost/node/mcp/client_session.hpp>

namespace roomhost {

/// One message or batch from the client, until its reply.
class ClientSession::Exchange {
public:
  Exchange(Sink sink, std::size_t messages, bool batch)
      : sink_{std::move(sink)}, unsettled_{messages}, batch_{batch} {}

  const Sink& sink() const { return sink_; }
  bool is_batch() const { return batch_; }

  /// Each ends one of its messages. The last one sends the reply.
  void settle(JsonView id = {}, std::string answer = {}, Receipt receipt = {});
  void refuse(JsonView id, mcp_answer::Code code, std::string_view why);

private:
  void collect(JsonView id, std::string_view answer);

  Sink sink_;
  std::size_t unsettled_;
  bool batch_;
  JsonArray answers_;
  std::size_t bytes_ = 0;
};

} // namespace roomhost
