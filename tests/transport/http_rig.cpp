#include "http_rig.hpp"

#include <roomhost/messages/text.hpp>

#include <support/files.hpp>

#include <fmt/core.h>

#include <fcntl.h>
#include <netinet/in.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>

namespace roomhost::test {
namespace {

constexpr auto http_rig_timeout = std::chrono::seconds{60};

std::pair<Descriptor, Descriptor> http_rig_pipe() {
  std::array<int, 2> ends{};
  REQUIRE(::pipe2(ends.data(), O_CLOEXEC) == 0);
  return {Descriptor{ends[0]}, Descriptor{ends[1]}};
}

pid_t start_node_peer(std::vector<std::string> command, int input, int reports) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, input, 0);
  posix_spawn_file_actions_addopen(&actions, 1, "/dev/null", O_WRONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, reports, 3);
  std::vector<char*> words(command.size() + 1);
  std::transform(command.begin(), command.end(), words.begin(),
                 [](std::string& word) { return word.data(); });
  pid_t pid = 0;
  const int error = posix_spawnp(&pid, words[0], &actions, nullptr, words.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  REQUIRE(error == 0);
  return pid;
}

} // namespace

HttpRig::HttpRig(const std::vector<std::string>& arguments, const std::string& address)
    : HttpRig{source_path("tests/peers/http-server.mjs"), arguments, address} {}

HttpRig::HttpRig(const std::filesystem::path& script, const std::vector<std::string>& arguments,
                 const std::string& address) {
  std::vector<std::string> command{
      "env", "LOOPBACK=" + address, "node", "--import", source_path("tests/peers/loopback.mjs"),
      script};
  command.insert(command.end(), arguments.begin(), arguments.end());
  auto input = http_rig_pipe();
  auto output = http_rig_pipe();
  server_ = start_node_peer(std::move(command), input.first.get(), output.second.get());
  input_ = std::move(input.second);
  output_ = std::move(output.first);
  ::fcntl(output_.get(), F_SETFL, O_NONBLOCK);
  until([this] { return !reports_.empty(); });
}

HttpRig::~HttpRig() {
  kill_server();
}

void HttpRig::kill_server() {
  if (server_ == 0)
    return;
  ::kill(server_, SIGKILL);
  ::waitpid(std::exchange(server_, 0), nullptr, 0);
}

std::string HttpRig::url(std::string_view target, std::string_view base) const {
  return fmt::format("{}:{}{}", base, reports_.front()["port"].text(), target);
}

void HttpRig::until(const std::function<bool()>& condition) {
  const auto deadline = std::chrono::steady_clock::now() + http_rig_timeout;
  const auto busy = boost::asio::make_work_guard(loop);
  loop.restart();
  for (read_reports(); !condition(); read_reports()) {
    if (std::chrono::steady_clock::now() > deadline)
      FAIL("what the test waits for did not happen");
    loop.run_one_for(Millis{5});
  }
}

void HttpRig::until_idle() {
  loop.restart();
  loop.run_for(http_rig_timeout);
  REQUIRE(loop.stopped());
}

void HttpRig::read_reports() {
  std::array<char, 4096> bytes{};
  for (ssize_t size = 0; (size = ::read(output_.get(), bytes.data(), bytes.size())) > 0;)
    partial_.append(bytes.data(), size);
  for (auto end = partial_.find('\n'); end != std::string::npos; end = partial_.find('\n')) {
    reports_.push_back(*Json::parse(partial_.substr(0, end)));
    partial_.erase(0, end + 1);
  }
}

std::vector<Json> HttpRig::seen(std::string_view key, std::string_view value) {
  read_reports();
  auto found = reports_;
  std::erase_if(found, [&](const Json& report) { return !report[key].equals(value); });
  return found;
}

std::vector<Json> HttpRig::requests(std::string_view method) {
  auto found = seen("event", "request");
  std::erase_if(found, [&](const Json& report) {
    return !report["method"].equals(method) && !report["rpc"].equals(method);
  });
  return found;
}

Json HttpRig::request(std::string_view method, std::size_t nth) {
  until([&] { return requests(method).size() >= nth; });
  return requests(method)[nth - 1];
}

DeafPort::DeafPort(bool listening) : socket_{::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)} {
  const sockaddr_in address{AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
  REQUIRE(::bind(socket_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0);
  if (listening)
    REQUIRE(::listen(socket_.get(), 16) == 0);
}

std::string DeafPort::url(std::string_view base) const {
  sockaddr_in address{};
  socklen_t size = sizeof address;
  ::getsockname(socket_.get(), reinterpret_cast<sockaddr*>(&address), &size);
  return fmt::format("{}:{}", base, ntohs(address.sin_port));
}

bool DeafPort::has_caller() const {
  pollfd waiting{socket_.get(), POLLIN, 0};
  return ::poll(&waiting, 1, 0) == 1;
}

std::size_t open_sockets() {
  const std::filesystem::directory_iterator descriptors{"/proc/self/fd"};
  return std::count_if(begin(descriptors), end(descriptors),
                       [](const auto& entry) { return entry.is_socket(); });
}

std::string query_pair(std::string_view key, std::string_view value) {
  auto pair = std::string{key} + "=";
  for (const char c : value)
    pair += fmt::format("%{:02X}", static_cast<unsigned char>(c));
  return pair;
}

HttpProbe::HttpProbe(HttpRig& rig, HttpServer server) : rig_{rig} {
  auto secrets = std::make_shared<Secrets>();
  secrets->add(ServerSpec{"peer", server});
  channel = rig.world.connect(std::move(server), {limit, 32, std::nullopt, std::move(secrets)},
                              [this](const std::vector<Incoming>& batch) {
                                for (const auto& item : batch) {
                                  const auto* related = std::get_if<Related>(&item);
                                  received.push_back(related ? related->message : item);
                                }
                                if (resumes)
                                  channel->resume();
                              });
}

RequestId HttpProbe::ask(std::string_view method, std::string_view params, Outgoing::Role role) {
  ++last_request_;
  channel->send({fmt::format(R"({{"jsonrpc":"2.0","id":{},"method":"{}","params":{}}})",
                             last_request_.value, method, params),
                 last_request_, role});
  return last_request_;
}

void HttpProbe::tell(std::string_view method, Outgoing::Role role, Receipt receipt) {
  channel->send({fmt::format(R"({{"jsonrpc":"2.0","method":"{}"}})", method),
                 {},
                 role,
                 "2025-11-25",
                 std::move(receipt)});
}

void HttpProbe::withdraw(RequestId request) {
  channel->withdraw(request, R"({"jsonrpc":"2.0","method":"notifications/cancelled"})");
}

RequestId HttpProbe::initialize() {
  return ask("initialize",
             R"({"protocolVersion":"2025-11-25","capabilities":{},)"
             R"("clientInfo":{"name":"probe","version":"1"}})",
             Outgoing::Role::opens_session);
}

void HttpProbe::shake_hands() {
  response_to(initialize());
  tell("notifications/initialized", Outgoing::Role::confirms_session);
}

Json HttpProbe::call(std::string_view method, std::string_view params) {
  return response_to(ask(method, params));
}

Json HttpProbe::response_to(RequestId request) {
  auto message = next<Json>();
  while (message["method"].present())
    message = next<Json>();
  REQUIRE(message["id"].text() == std::to_string(request.value));
  return message;
}

Incoming HttpProbe::next_item() {
  rig_.until([this] { return !received.empty(); });
  auto item = std::move(received.front());
  received.pop_front();
  if (const auto* failed = std::get_if<RequestFailed>(&item))
    UNSCOPED_INFO("a request failed: " << failed->detail);
  if (const auto* ended = std::get_if<ChannelEnded>(&item))
    UNSCOPED_INFO("the channel ended: " << ended->detail);
  return item;
}

void HttpProbe::close() {
  const auto delivered = received.size();
  std::optional<std::size_t> sockets_left;
  channel->close(std::chrono::seconds{30}, [&](const Result<void>& closed) {
    CHECK(closed);
    sockets_left = open_sockets();
  });
  rig_.until_idle();
  CHECK(sockets_left == sockets_before_);
  CHECK(received.size() == delivered);
}

} // namespace roomhost::test
