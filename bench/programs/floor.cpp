// The floor: the least that a relay from HTTP to a child's pipe can do. It has no actors, sessions,
// tokens, deadlines, limits or log, and it validates nothing. It trusts that ids are unique and
// come before any other "id", and that a message is one line.
//
//   bench-floor PORT COMMAND [ARGUMENT...]

#include "program.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <spawn.h>
#include <sys/epoll.h>
#include <sys/uio.h>
#include <unistd.h>

namespace roomhost::bench {
namespace {

constexpr auto not_found = std::string_view::npos;

/// The number after `label`, or zero.
std::size_t number_after(std::string_view label, std::string_view text) {
  std::size_t number = 0;
  if (const auto at = text.find(label); at != not_found)
    std::from_chars(text.data() + at + label.size(), text.data() + text.size(), number);
  return number;
}

std::size_t id_of(std::string_view message) {
  return number_after(R"("id":)", message);
}

/// Bytes that were read and not yet used. A reply may share them, so that it is never copied.
class Input {
public:
  /// False at the end of the file.
  bool read_from(int source) {
    if (begin_ > 0 || end_ == bytes_->size())
      make_room();
    const auto size = read(source, bytes_->data() + end_, bytes_->size() - end_);
    end_ += size > 0 ? size : 0;
    return size > 0 || (size < 0 && errno == EAGAIN);
  }

  std::string_view unused() const { return {bytes_->data() + begin_, end_ - begin_}; }
  void use(std::size_t size) { begin_ += size; }
  std::shared_ptr<const void> owner() const { return bytes_; }

private:
  void make_room() {
    const auto kept = unused();
    const bool full = kept.size() == bytes_->size();
    const auto old = full || bytes_.use_count() > 1 ? bytes_ : nullptr;
    if (old)
      bytes_ = std::make_shared<std::string>(old->size() * (full ? 2 : 1), '\0');
    std::memmove(bytes_->data(), kept.data(), kept.size());
    begin_ = 0;
    end_ = kept.size();
  }

  static constexpr std::size_t first_size = std::size_t{64} * 1024;
  std::shared_ptr<std::string> bytes_ = std::make_shared<std::string>(first_size, '\0');
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
};

class Relay {
public:
  Relay(std::uint16_t port, char** command) {
    start_child(command);
    const int on = 1;
    setsockopt(listener_, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
    checked(bind(listener_, reinterpret_cast<const sockaddr*>(&address), sizeof address), "bind");
    checked(listen(listener_, SOMAXCONN), "listen");
    watch(EPOLL_CTL_ADD, listener_, EPOLLIN);
    watch(EPOLL_CTL_ADD, from_child_, EPOLLIN);
    watch(EPOLL_CTL_ADD, to_child_, 0);
  }

  /// Until the child has gone.
  void run() {
    for (std::array<epoll_event, 64> events;; write_requests()) {
      const int count =
          checked(epoll_wait(poller_, events.data(), events.size(), -1), "epoll_wait");
      for (int i = 0; i < count; ++i) {
        const int source = events[i].data.fd;
        if (source == listener_)
          accept_client();
        else if (source == from_child_ && !read_answers())
          return;
        else if (const auto client = clients_.find(source); client != clients_.end())
          serve(source, client->second, events[i].events);
      }
    }
  }

private:
  struct Client {
    Input input;
    std::string unsent_head;
    std::string_view unsent_body;
    std::shared_ptr<const void> body_owner;
    bool blocked = false;
  };

  void start_child(char** command) {
    std::array<int, 2> in{};
    std::array<int, 2> out{};
    checked(pipe2(in.data(), O_CLOEXEC), "pipe2");
    checked(pipe2(out.data(), O_CLOEXEC), "pipe2");
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, in[0], STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, out[1], STDOUT_FILENO);
    errno = posix_spawnp(nullptr, command[0], &actions, nullptr, command, environ);
    checked(-errno, command[0]);
    posix_spawn_file_actions_destroy(&actions);
    close(in[0]);
    close(out[1]);
    to_child_ = in[1];
    from_child_ = out[0];
    fcntl(to_child_, F_SETFL, O_NONBLOCK);
  }

  void watch(int operation, int descriptor, std::uint32_t events) const {
    epoll_event interest{events, {.fd = descriptor}};
    checked(epoll_ctl(poller_, operation, descriptor, &interest), "epoll_ctl");
  }

  void accept_client() {
    const int link = checked(accept4(listener_, nullptr, nullptr, SOCK_NONBLOCK), "accept4");
    clients_.try_emplace(link);
    watch(EPOLL_CTL_ADD, link, EPOLLIN);
  }

  void serve(int link, Client& client, std::uint32_t events) {
    if (events == EPOLLOUT)
      return write_reply(link, client);
    if (client.input.read_from(link))
      return take_request(link, client);
    std::erase_if(waiting_, [&](const auto& call) { return call.second == link; });
    clients_.erase(link);
    close(link);
  }

  void take_request(int link, Client& client) {
    const auto text = client.input.unused();
    const auto head_end = text.find("\r\n\r\n");
    if (head_end == not_found)
      return;
    const auto length = number_after("Content-Length: ", text.substr(0, head_end));
    const auto body = text.substr(head_end + 4, length);
    if (body.size() < length)
      return;
    client.input.use(head_end + 4 + length);
    requests_.append(body).append("\n");
    if (const auto id = id_of(body))
      waiting_[id] = link;
    else
      reply(link, "202 Accepted", {});
  }

  /// All the requests of one round share a write.
  void write_requests() {
    if (requests_.empty())
      return;
    if (const auto size = write(to_child_, requests_.data(), requests_.size()); size > 0)
      requests_.erase(0, size);
    if (const bool blocked = !requests_.empty(); std::exchange(child_blocked_, blocked) != blocked)
      watch(EPOLL_CTL_MOD, to_child_, blocked ? EPOLLOUT : std::uint32_t{0});
  }

  bool read_answers() {
    auto searched = answers_.unused().size();
    if (!answers_.read_from(from_child_))
      return false;
    for (std::size_t end = 0; (end = answers_.unused().find('\n', searched)) != not_found;) {
      const auto line = answers_.unused().substr(0, end);
      if (const auto call = waiting_.extract(id_of(line)))
        reply(call.mapped(), "200 OK", line);
      answers_.use(end + 1);
      searched = 0;
    }
    return true;
  }

  void reply(int link, std::string_view status, std::string_view body) {
    auto& client = clients_.at(link);
    client.unsent_head.assign("HTTP/1.1 ").append(status);
    client.unsent_head.append("\r\nContent-Type: application/json\r\nContent-Length: ");
    client.unsent_head.append(std::to_string(body.size())).append("\r\n\r\n");
    client.unsent_body = body;
    client.body_owner = answers_.owner();
    write_reply(link, client);
  }

  void write_reply(int link, Client& client) {
    auto& head = client.unsent_head;
    auto& body = client.unsent_body;
    std::array<iovec, 2> parts{
        {{head.data(), head.size()}, {const_cast<char*>(body.data()), body.size()}}};
    const msghdr message{.msg_iov = parts.data(), .msg_iovlen = parts.size()};
    const std::size_t size = std::max<ssize_t>(sendmsg(link, &message, MSG_NOSIGNAL), 0);
    body.remove_prefix(size - std::min(size, head.size()));
    head.erase(0, size);
    const bool blocked = !head.empty() || !body.empty();
    if (!blocked)
      client.body_owner = nullptr;
    if (std::exchange(client.blocked, blocked) != blocked)
      watch(EPOLL_CTL_MOD, link, blocked ? EPOLLOUT : EPOLLIN);
  }

  int poller_ = checked(epoll_create1(EPOLL_CLOEXEC), "epoll_create1");
  int listener_ = checked(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), "socket");
  int to_child_ = -1;
  int from_child_ = -1;
  bool child_blocked_ = false;
  std::string requests_;
  Input answers_;
  std::unordered_map<int, Client> clients_;
  /// The client that waits for each id.
  std::unordered_map<std::size_t, int> waiting_;
};

} // namespace
} // namespace roomhost::bench

int main(int count, char** arguments) {
  using namespace roomhost::bench;
  return run_program([&] {
    if (count < 3)
      throw std::runtime_error{"usage: bench-floor PORT COMMAND [ARGUMENT...]"};
    Relay{static_cast<std::uint16_t>(std::stoul(arguments[1])), arguments + 2}.run();
  });
}
