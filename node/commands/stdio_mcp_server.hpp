#pragma once

#include <roomhost/actors/mcp_server/client_session.hpp>
#include <roomhost/messages/json/id_scanner.hpp>
#include <roomhost/node/commands/console.hpp>
#include <roomhost/node/commands/input.hpp>

namespace roomhost {

/// Serves a room to the MCP client on stdin and stdout, one message a line. While the client is
/// behind with its reading, no more of its requests are read.
class StdioMcpServer {
public:
  StdioMcpServer(boost::asio::io_context& loop, Console& console, Host& host, RoomId room,
                 const Limits& limits);

  /// Whether the input has ended, and all that it asked has been answered.
  bool finished() const { return ended_ && session_.pending() == 0; }

private:
  void read();
  void take(std::string_view bytes);
  void extend_line(std::string_view piece);
  void end_line();
  void refuse_line(const Error& cause);
  std::function<void()> while_alive(std::function<void()> step) const;

  boost::asio::io_context& loop_;
  Console& console_;
  Limits limits_;
  Input input_;
  ClientChannelPtr channel_;
  ClientSession session_;
  std::string line_;
  /// Set once the line is too long to keep.
  std::optional<IdScanner> overflow_;
  bool ended_ = false;
  /// For what waits on stdout or on the loop, which outlive this.
  std::shared_ptr<const bool> alive_ = std::make_shared<bool>();
};

} // namespace roomhost
