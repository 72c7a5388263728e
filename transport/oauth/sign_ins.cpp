#include <roomhost/transport/oauth/sign_ins.hpp>

#include <roomhost/messages/text.hpp>
#include <roomhost/transport/http/dialer.hpp>
#include <roomhost/transport/oauth/bearer.hpp>

#include <fmt/core.h>

#include <algorithm>

namespace roomhost {
namespace {

constexpr std::size_t shortest_sign_in_key = 32;
/// Anyone can send a callback.
constexpr std::size_t most_callbacks_at_once = 256;

} // namespace

Result<void> check_sign_in_key(std::string_view key) {
  if (key.size() >= shortest_sign_in_key)
    return {};
  return Error{Errc::invalid_config, fmt::format("{} must be at least {} random characters",
                                                 sign_in_key_variable, shortest_sign_in_key)};
}

bool uses_oauth(const HttpServer& server) {
  const auto url = HttpUrl::parse(server.url);
  return server.oauth.enabled && url && url->authorization.empty() &&
         std::none_of(server.headers.begin(), server.headers.end(),
                      [](const auto& header) { return to_lower(header.first) == "authorization"; });
}

std::optional<RoomId> room_of_callback(std::string_view query) {
  const auto slot = oauth::slot_of_state(oauth::decode_form(query)["state"]);
  return slot ? std::optional{slot->room} : std::nullopt;
}

Error unknown_sign_in() {
  return {Errc::not_found, "this sign-in is unknown, has been used or has expired"};
}

SignIns::SignIns(boost::asio::io_context& loop, const std::filesystem::path& state_dir,
                 Environment& environment, SignInOptions options)
    : dialer_{std::make_shared<Dialer>(loop, ProxyRules{environment})}, options_{
                                                                            std::move(options)} {
  const auto key = environment.extract(sign_in_key_variable);
  if (!state_dir.empty())
    worker_ = std::make_shared<oauth::VaultWorker>(
        loop, oauth::Vault{state_dir, state_dir / "rooms", key ? key.mapped() : ""});
}

std::shared_ptr<Authorizer> SignIns::authorizer(RoomId room, std::string name,
                                                HttpServer server) const {
  const auto worker = room.valid() ? worker_ : nullptr;
  return std::make_shared<oauth::Bearer>(
      dialer_, worker, options_,
      oauth::Account{std::move(room), std::move(name), std::move(server)});
}

template <class T, class Work>
void SignIns::run(Work work, Handler<T> done) {
  if (!worker_)
    return done(Error{Errc::invalid_config, "a sign-in needs a host with a state folder"});
  if (tasks_.size() == most_callbacks_at_once)
    return done(Error{Errc::at_capacity, "too many sign-ins are being finished", true});
  const auto task = *tasks_.insert(std::make_shared<oauth::Task>(dialer_, worker_)).first;
  task->template run<T>(
      work(*task), [self = shared_from_this(), task, done = std::move(done)](Result<T> result) {
        self->tasks_.erase(task);
        done(std::move(result));
      });
}

void SignIns::begin(RoomId room, std::string name, HttpServer server, Handler<std::string> done) {
  const oauth::Account account{std::move(room), std::move(name), std::move(server)};
  run([&](oauth::Task& task) { return oauth::begin_sign_in(task, account, options_.callback_url); },
      std::move(done));
}

void SignIns::finish(std::string_view query, Handler<SignedIn> done) {
  run([&](oauth::Task& task) { return oauth::finish_sign_in(task, oauth::decode_form(query)); },
      std::move(done));
}

void SignIns::stop() {
  for (const auto& task : tasks_)
    task->cancel();
}

} // namespace roomhost
