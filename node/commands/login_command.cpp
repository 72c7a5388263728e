#include <roomhost/node/commands/commands.hpp>

#include <roomhost/config/make_snapshot.hpp>
#include <roomhost/messages/http_url.hpp>
#include <roomhost/messages/text.hpp>
#include <roomhost/node/api/sign_in_page.hpp>
#include <roomhost/node/commands/room_config.hpp>
#include <roomhost/transport/http_server/server.hpp>
#include <roomhost/transport/oauth/sign_ins.hpp>
#include <roomhost/transport/system_world.hpp>

#include <boost/asio/io_context.hpp>
#include <fmt/core.h>

#include <cstdio>

namespace roomhost {
namespace {

constexpr httpd::ServerLimits callback_limits{64, 64 * kib, kib, Millis{30'000}, Millis{30'000}};
/// For work that has a deadline of its own.
constexpr Millis login_watchdog{std::chrono::hours{1}};

Result<HttpServer> server_to_sign_in_to(const Snapshot& snapshot, const std::string& name) {
  const auto refusal = [&](std::string_view why) {
    return Error{Errc::invalid_request, fmt::format("server {} {}", in_quotes(name), why)};
  };
  std::vector<std::string> names;
  for (const auto& server : snapshot.servers) {
    names.push_back(in_quotes(server.spec.name));
    if (server.spec.name != name)
      continue;
    const auto* http = std::get_if<HttpServer>(&server.spec.link);
    if (http == nullptr)
      return refusal("has no URL; only a remote server has a sign-in");
    if (!uses_oauth(*http))
      return refusal(R"(has an Authorization of its own, or "oauth": false)");
    if (http->oauth.grant == OAuthGrant::client_credentials)
      return refusal("uses client credentials, which need no sign-in");
    return *http;
  }
  return refusal(fmt::format("is not one of this room's ({})",
                             names.empty() ? "it has none" : join(names, ", ")));
}

Result<httpd::ServerOptions> callback_address(const std::string& redirect_url) {
  if (redirect_url.empty())
    return httpd::ServerOptions{"127.0.0.1"};
  const auto url = HttpUrl::parse(redirect_url);
  if (!url || url->secure ||
      (url->host != "localhost" && url->host != "127.0.0.1" && url->host != "::1"))
    return Error{
        Errc::invalid_config,
        "to sign in from a terminal, oauth.redirectUrl must be like http://localhost:PORT/PATH"};
  return httpd::ServerOptions{url->host == "::1" ? "::1" : "127.0.0.1", url->port};
}

/// It starts no room: the other servers have no part in it.
class Login {
public:
  Login(RoomConfig setup, std::string name)
      : setup_{std::move(setup)}, name_{std::move(name)}, room_{room_of(setup_.workspace)} {}

  Result<void> run() {
    auto external = external_servers();
    const auto snapshot =
        external ? make_snapshot(setup_.settings, std::move(*external), setup_.workspace.native())
                 : external.error();
    const auto server = snapshot ? server_to_sign_in_to(**snapshot, name_) : snapshot.error();
    const auto address = server ? callback_address(server->oauth.redirect_url) : server.error();
    const auto listener = address ? httpd::Server::listen(loop_, *address) : address.error();
    if (!listener)
      return listener.error();
    const auto sign_ins =
        std::make_shared<SignIns>(loop_, setup_.state_dir, setup_.environment,
                                  SignInOptions{(*listener)->url() + "/callback"});
    auto outcome = sign_in(*server, sign_ins, **listener);
    sign_ins->stop();
    static_cast<void>(wait<void>(login_watchdog, [&](const Handler<void>& done) {
      (*listener)->close([done] { done({}); });
    }));
    return outcome;
  }

private:
  /// Runs the loop until what `ask` begins has called the handler that it was given.
  template <class T, class Ask>
  Result<T> wait(Millis most, Ask ask, Error too_late = {Errc::timed_out, "nothing came"}) {
    const auto outcome = std::make_shared<std::optional<Result<T>>>();
    const auto work = boost::asio::make_work_guard(loop_);
    const auto deadline = std::chrono::steady_clock::now() + most;
    loop_.restart();
    ask(Handler<T>{[outcome](Result<T> result) {
      if (!*outcome)
        *outcome = std::move(result);
    }});
    while (!*outcome && std::chrono::steady_clock::now() < deadline)
      loop_.run_one_until(deadline);
    return outcome->value_or(std::move(too_late));
  }

  Result<ResolvedServers> external_servers() {
    const auto& settings = setup_.settings;
    if (!settings.resolver)
      return ResolvedServers{settings.servers};
    const auto world =
        make_system_world(loop_, {setup_.environment, setup_.state_dir, default_guard()});
    std::shared_ptr<Resource> resolver;
    auto answer = wait<ResolvedServers>(
        settings.limits.start_timeout,
        [&](const Handler<ResolvedServers>& done) {
          resolver = world->resolve(*settings.resolver, {room_, setup_.workspace, Generation{1}},
                                    {}, done);
        },
        over_limit(Errc::resolver_failed, "the resolver did not answer in time", settings.limits,
                   &Limits::start_timeout));
    const auto closed = wait<void>(login_watchdog, [&](const Handler<void>& done) {
      resolver->close(settings.limits.close_timeout, done);
    });
    return closed ? std::move(answer) : closed.error();
  }

  Result<void> sign_in(const HttpServer& server, const std::shared_ptr<SignIns>& sign_ins,
                       httpd::Server& listener) {
    const auto url = wait<std::string>(login_watchdog, [&](const Handler<std::string>& done) {
      sign_ins->begin(room_, name_, server, done);
    });
    if (!url)
      return Error{
          url.error().code == Errc::storage_failed ? Errc::storage_failed : Errc::server_failed,
          fmt::format("cannot sign in to server {}: {}", in_quotes(name_), url.error().detail)};
    std::fputs(
        fmt::format("To sign in to {}, open this URL in a browser:\n", in_quotes(name_)).c_str(),
        stderr);
    std::puts(url->c_str());
    std::fflush(stdout);
    return wait<void>(sign_in_lifetime,
                      [&](const Handler<void>& done) { take_callbacks(sign_ins, listener, done); },
                      {Errc::timed_out, "nobody signed in before the URL expired"});
  }

  /// A request that is not the callback, such as the one for a favicon, ends nothing.
  static void take_callbacks(const std::shared_ptr<SignIns>& sign_ins, httpd::Server& listener,
                             const Handler<void>& done) {
    const auto take = [sign_ins, done](const httpd::ExchangePtr& http) {
      sign_ins->finish(callback_query(*http), [http, done](const Result<SignedIn>& outcome) {
        show_sign_in_page(*http, outcome);
        if (outcome || outcome.error().code != Errc::not_found)
          done(outcome ? Result<void>{} : outcome.error());
      });
    };
    listener.set_limits(callback_limits);
    listener.serve({take, [](std::size_t, unsigned, std::chrono::nanoseconds) {}, done});
  }

  boost::asio::io_context loop_{1};
  RoomConfig setup_;
  std::string name_;
  RoomId room_;
};

} // namespace

ExitStatus login_command(const LoginOptions& options) {
  auto setup = load_tools_room(options.room);
  const auto state =
      setup ? state_folder(options.room.state, setup->environment, "run") : setup.error();
  if (!state)
    return fail_with(state.error());
  if (const auto outcome = Login{std::move(*setup), options.server}.run(); !outcome)
    return fail_with(outcome.error());
  std::fputs(fmt::format("Signed in to {}.\n", in_quotes(options.server)).c_str(), stderr);
  return ExitStatus::done;
}

} // namespace roomhost
