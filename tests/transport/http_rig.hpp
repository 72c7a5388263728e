#pragma once

#include <roomhost/transport/descriptor.hpp>
#include <roomhost/transport/http_world.hpp>

#include <boost/asio/io_context.hpp>
#include <catch2/catch.hpp>

#include <deque>

namespace roomhost::test {

/// A loop that runs on the test's thread, and a server in a child process on a loopback port.
class HttpRig {
public:
  /// tests/peers/http-server.mjs.
  explicit HttpRig(const std::vector<std::string>& arguments = {},
                   const std::string& address = "127.0.0.1");
  /// Any Node program that listens.
  HttpRig(const std::filesystem::path& script, const std::vector<std::string>& arguments,
          const std::string& address);
  ~HttpRig();

  std::string url(std::string_view target, std::string_view base = "http://127.0.0.1") const;
  void kill_server();

  /// Runs the loop until the condition holds.
  void until(const std::function<bool()>& condition);
  /// Runs the loop until it has no work left.
  void until_idle();

  /// What the server has reported so far, with that value under that key.
  std::vector<Json> seen(std::string_view key, std::string_view value);
  /// The requests so far with that HTTP or JSON-RPC method.
  std::vector<Json> requests(std::string_view method);
  /// Waits for the nth of them.
  Json request(std::string_view method, std::size_t nth = 1);

  boost::asio::io_context loop;
  HttpWorld world{loop};

private:
  void read_reports();

  pid_t server_ = 0;
  Descriptor input_;
  Descriptor output_;
  std::string partial_;
  std::vector<Json> reports_;
};

/// A loopback port that is ours. It refuses connections, or takes them and says nothing.
class DeafPort {
public:
  explicit DeafPort(bool listening);
  std::string url(std::string_view base = "http://127.0.0.1") const;
  bool has_caller() const;

private:
  Descriptor socket_;
};

/// How many sockets this process has open.
std::size_t open_sockets();

/// `key=value`, escaped for a query.
std::string query_pair(std::string_view key, std::string_view value);

/// Plays the connection actor's part on one channel.
class HttpProbe {
public:
  static constexpr std::size_t limit = 2 * mib;

  HttpProbe(HttpRig& rig, HttpServer server);
  HttpProbe(HttpRig& rig, std::string_view target) : HttpProbe{rig, HttpServer{rig.url(target)}} {}

  RequestId ask(std::string_view method, std::string_view params = "{}",
                Outgoing::Role role = Outgoing::Role::plain);
  void tell(std::string_view method, Outgoing::Role role = Outgoing::Role::plain,
            Receipt receipt = {});
  void withdraw(RequestId request);
  RequestId initialize();
  /// `initialize`, its response and `notifications/initialized`.
  void shake_hands();
  /// Asks, and waits for the response. Anything but a notification before it fails the test.
  Json call(std::string_view method, std::string_view params = "{}");
  /// Closes, and checks that no socket and no work is left.
  void close();

  /// Waits for what comes next, which must be of that kind.
  template <class Kind>
  Kind next() {
    auto item = next_item();
    REQUIRE(std::holds_alternative<Kind>(item));
    return std::get<Kind>(std::move(item));
  }

  std::shared_ptr<Channel> channel;
  std::deque<Incoming> received;
  bool resumes = true;

private:
  Incoming next_item();
  Json response_to(RequestId request);

  HttpRig& rig_;
  std::size_t sockets_before_ = open_sockets();
  RequestId last_request_;
};

} // namespace roomhost::test
