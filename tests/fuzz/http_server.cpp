#include "invariant.hpp"

#include <roomhost/transport/descriptor.hpp>
#include <roomhost/transport/http_server/server.hpp>

#include <boost/asio/io_context.hpp>

#include <array>

#include <sys/socket.h>

namespace roomhost::fuzz {
namespace {

constexpr httpd::ServerLimits limits{.connections = 1,
                                     .header_bytes = 512,
                                     .body_bytes = 64,
                                     .request_timeout = std::chrono::hours{1},
                                     .idle_timeout = std::chrono::hours{1}};

void check_head(const httpd::Exchange& request) {
  std::string all{request.method()};
  invariant(request.target().find_first_of(" \t") == std::string::npos, "a target is one word");
  all += request.target();
  for (const auto& [name, value] : request.headers())
    all.append(name).append(value);
  invariant(all.find_first_of(std::string_view{"\r\n\0", 3}) == std::string::npos,
            "no part of a head holds a line break");
}

/// A PUT is answered before its body is read, and a GET with a stream.
void answer(const httpd::ExchangePtr& request) {
  check_head(*request);
  if (request->method() == "PUT")
    return request->refuse({Errc::unauthorized, "no"});
  request->read_body([request](const std::string& body) {
    invariant(body.size() <= limits.body_bytes, "a body is within its limit");
    if (request->method() != "GET")
      return request->respond_json(200, "{}");
    request->open_stream();
    request->write({"data: 1\n\n"});
    request->end_stream();
  });
}

std::size_t count_responses(std::string_view text) {
  std::size_t count = 0;
  for (std::size_t at = 0; (at = text.find("\r\nDate: ", at)) != std::string::npos; ++at)
    ++count;
  return count;
}

void serve_in_pieces(std::string_view input, std::size_t size) {
  boost::asio::io_context loop{1};
  const auto server = httpd::Server::unbound(loop);
  std::vector<std::weak_ptr<httpd::Exchange>> requests;
  std::size_t responses = 0;
  server->set_limits(limits);
  server->serve({.on_request =
                     [&](const httpd::ExchangePtr& request) {
                       requests.push_back(request);
                       answer(request);
                     },
                 .on_status = [&](auto...) { ++responses; }});
  std::array<int, 2> ends{};
  invariant(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends.data()) == 0, "it can run");
  const Descriptor client{ends[0]};
  server->adopt(ends[1]);

  std::string received;
  const auto settle = [&] {
    std::array<char, 4096> chunk{};
    for (ssize_t got = 1; loop.poll() > 0 || got > 0;)
      if (got = recv(client.get(), chunk.data(), chunk.size(), 0); got > 0)
        received.append(chunk.data(), got);
  };
  for (std::size_t at = 0; at < input.size(); at += size) {
    const auto piece = input.substr(at, size);
    send(client.get(), piece.data(), piece.size(), MSG_NOSIGNAL);
    settle();
  }
  invariant(count_responses(received) == responses, "each response reaches the client, once");
  invariant(responses + 1 >= requests.size() && responses <= requests.size() + 1,
            "each request but the last has one response");
  shutdown(client.get(), SHUT_WR);
  settle();
  invariant(server->connections() == 0, "a connection ends with its client");
  for (const auto& request : requests)
    invariant(request.expired(), "no request outlives its connection");
}

} // namespace

void try_input(const std::string& input) {
  serve_in_pieces(input, input.size());
  serve_in_pieces(input, 1 + input.size() % 29);
}

} // namespace roomhost::fuzz
