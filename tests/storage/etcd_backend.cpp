#include "etcd_backend.hpp"

#include <roomhost/transport/descriptor.hpp>

#include <boost/asio/io_context.hpp>
#include <catch2/catch.hpp>
#include <fmt/core.h>

#include <csignal>

#include <netinet/in.h>
#include <sys/prctl.h>
#include <sys/wait.h>

namespace roomhost::test {
namespace {

/// The port stays taken for as long as `holder` is open.
std::string free_loopback_url(Descriptor& holder) {
  holder = Descriptor{socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)};
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  REQUIRE(bind(holder.get(), reinterpret_cast<sockaddr*>(&address), size) == 0);
  REQUIRE(getsockname(holder.get(), reinterpret_cast<sockaddr*>(&address), &size) == 0);
  // Go sets this too, so etcd can listen on a port that no outgoing connection will take.
  const int shared = 1;
  setsockopt(holder.get(), SOL_SOCKET, SO_REUSEADDR, &shared, sizeof shared);
  return fmt::format("http://127.0.0.1:{}", ntohs(address.sin_port));
}

} // namespace

template <class T, class Start>
Result<T> EtcdBackend::wait(Start start) {
  std::optional<Result<T>> result;
  start([&](Result<T> outcome) { result = std::move(outcome); });
  for (loop_.restart(); !result;)
    loop_.run_one();
  return std::move(*result);
}

EtcdBackend::EtcdBackend(boost::asio::io_context& loop) : loop_{loop} {
  std::array<Descriptor, 2> ports;
  const auto url = free_loopback_url(ports[0]);
  settings_.endpoints = {*HttpUrl::parse(url)};
  const auto command = fmt::format(
      "cd \"$0\" && exec etcd --listen-client-urls {0} --advertise-client-urls {0} "
      "--listen-peer-urls {1} --initial-advertise-peer-urls {1} --initial-cluster default={1} "
      "--heartbeat-interval 10 --election-timeout 100 >log 2>&1",
      url, free_loopback_url(ports[1]));
  process_ = fork();
  if (process_ == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    execl("/bin/sh", "sh", "-c", command.c_str(), folder_.path().c_str(), nullptr);
    _exit(127);
  }
  REQUIRE(process_ > 0);
  etcd::Client client{loop_, settings_};
  const etcd::Effort while_it_runs{
      .wanted = [this] { return waitpid(process_, nullptr, WNOHANG) == 0; }};
  const auto answered = wait<etcd::Outcome>(
      [&](auto done) { client.commit(etcd::Transaction{}.get({"-"}), done, while_it_runs); });
  INFO(read_file(folder_ / "log"));
  REQUIRE(answered);
}

EtcdBackend::~EtcdBackend() {
  for (const auto& node : nodes_)
    node->stop();
  loop_.poll();
  kill(process_, SIGKILL);
  waitpid(process_, nullptr, 0);
}

std::shared_ptr<Store> EtcdBackend::take_over(const std::vector<RoomId>& rooms,
                                              std::size_t turns_kept) {
  if (!nodes_.empty())
    REQUIRE(
        wait<void>([&](auto done) { nodes_.back()->session().leave(true, [done] { done({}); }); }));
  const auto node = nodes_.emplace_back(std::make_shared<etcd::ClusterView>(loop_, settings_));
  REQUIRE(wait<void>([&](auto done) { node->join({}, std::chrono::minutes{5}, done); }));
  for (const auto& room : rooms)
    REQUIRE(*wait<bool>([&](auto done) { node->session().own(room, done); }));
  return etcd::make_store(node, turns_kept);
}

void EtcdBackend::depose(const RoomId& room) {
  auto& client = nodes_.back()->client();
  const auto key = etcd::layout::owners + room.value;
  for (const auto& step : {etcd::Transaction{}.erase({key}), etcd::Transaction{}.put(key, {})})
    REQUIRE(wait<etcd::Outcome>([&](auto done) { client.commit(step, done); }));
}

} // namespace roomhost::test
