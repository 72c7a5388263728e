// The load generator: calls a tool over MCP's Streamable HTTP as the plan on stdin says, checks
// every answer, and prints what it measured. Each call in flight has a connection of its own.

#include "program.hpp"
#include "response_reader.hpp"
#include "workload.hpp"

#include <fmt/core.h>

#include <array>

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/epoll.h>
#include <unistd.h>

namespace roomhost::bench {
namespace {

constexpr int answer_timeout_ms = 120'000;

int connect_to(std::uint16_t port) {
  const int link = checked(socket(AF_INET, SOCK_STREAM, 0), "socket");
  const int on = 1;
  setsockopt(link, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
  checked(connect(link, reinterpret_cast<const sockaddr*>(&address), sizeof address), "connect");
  return link;
}

/// A request's head, up to the value of its length.
std::string head_for(JsonView session, std::uint16_t port) {
  auto head =
      fmt::format("POST {} HTTP/1.1\r\nHost: 127.0.0.1:{}\r\n", session["path"].string(), port);
  for (const auto& header : session["headers"].members())
    head += fmt::format("{}: {}\r\n", header.key.string(), header.value.string());
  return head + "Content-Length: ";
}

class LoadGenerator {
public:
  explicit LoadGenerator(JsonView plan) : tool_{plan["tool"].text()}, workload_{plan} {
    const auto port = static_cast<std::uint16_t>(plan["port"].integer().value_or(0));
    for (const auto& session : plan["sessions"].elements())
      heads_.push_back(head_for(session, port));
    for (auto& client : clients_) {
      client.link = connect_to(port);
      epoll_event interest{EPOLLIN, {&client}};
      checked(epoll_ctl(poller_, EPOLL_CTL_ADD, client.link, &interest), "epoll_ctl");
      free_.push_back(&client);
    }
    workload_ = Workload{plan}; // Its clock starts now.
  }

  JsonObject run() {
    for (send_due(); !workload_.done(); send_due()) {
      if (!free_.empty() && workload_.wants_more() && !readable_before(workload_.next_due()))
        continue;
      if (free_.size() == clients_.size() && !workload_.wants_more())
        break;
      std::array<epoll_event, 64> events;
      const int count = epoll_wait(poller_, events.data(), events.size(), answer_timeout_ms);
      if (checked(count, "epoll_wait") == 0)
        throw std::runtime_error{"a call got no answer"};
      for (int i = 0; i < count; ++i) {
        receive(*static_cast<Client*>(events[i].data.ptr));
        send_due();
      }
    }
    return workload_.report();
  }

private:
  struct Client {
    int link = -1;
    Workload::Call call;
    ResponseReader response;
  };

  bool readable_before(Clock::time_point time) const {
    const auto left = std::max<std::chrono::nanoseconds>(time - Clock::now(), {}).count();
    const timespec timeout{left / std::nano::den, left % std::nano::den};
    pollfd source{poller_, POLLIN, 0};
    return checked(ppoll(&source, 1, &timeout, nullptr), "ppoll") > 0;
  }

  void send_due() {
    while (!free_.empty() && workload_.wants_more()) {
      if (const auto due = workload_.next_due(); due > Clock::now())
        return;
      send_call(*free_.back());
      free_.pop_back();
    }
  }

  void send_call(Client& client) {
    client.call = workload_.begin();
    const auto number = client.call.number;
    const auto body = fmt::format(
        R"({{"jsonrpc":"2.0","id":{},"method":"tools/call","params":{{"name":{},"arguments":{}}}}})",
        number, tool_, workload_.arguments(client.call));
    const auto request =
        fmt::format("{}{}\r\n\r\n{}", heads_[number % heads_.size()], body.size(), body);
    for (std::string_view left = request; !left.empty();)
      left.remove_prefix(
          checked(send(client.link, left.data(), left.size(), MSG_NOSIGNAL), "send"));
  }

  void receive(Client& client) {
    const std::size_t size = checked(recv(client.link, bytes_.data(), bytes_.size(), 0), "recv");
    if (size == 0)
      throw std::runtime_error{"the gateway closed a connection"};
    if (!client.response.take({bytes_.data(), size}))
      return;
    const auto arrived = Clock::now();
    const auto message = value_or_throw(Json::parse(client.response.finish()));
    const auto result = message["result"];
    if (message["id"].text() != std::to_string(client.call.number) || !result.present())
      throw std::runtime_error{fmt::format("call {} got a wrong answer: {}", client.call.number,
                                           message.text().substr(0, 400))};
    workload_.end(client.call, result, arrived);
    free_.push_back(&client);
  }

  std::string tool_;
  Workload workload_;
  /// Calls go to these sessions in turn.
  std::vector<std::string> heads_;
  std::vector<Client> clients_{workload_.in_flight()};
  std::vector<Client*> free_;
  std::string bytes_ = std::string(std::size_t{256} * 1024, '\0');
  int poller_ = checked(epoll_create1(0), "epoll_create1");
};

} // namespace
} // namespace roomhost::bench

int main() {
  using namespace roomhost::bench;
  return run_program([] { std::puts(LoadGenerator{read_plan()}.run().take().c_str()); });
}
