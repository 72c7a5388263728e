#include <roomhost/transport/relay/listener.hpp>

#include <openssl/crypto.h>

#include <charconv>

namespace roomhost::relay {
namespace {

constexpr httpd::ServerLimits agent_limits{.connections = 128,
                                           .header_bytes = 32 * kib,
                                           .body_bytes = 64 * mib,
                                           .request_timeout = std::chrono::minutes{2},
                                           .idle_timeout = std::chrono::minutes{6},
                                           .from_config = false};
/// Of the bodies that are arriving, or have not yet left for the provider.
constexpr std::size_t most_body_bytes = 2 * agent_limits.body_bytes;
/// A larger body is checked off the loop, where other rooms do not wait for it.
constexpr std::size_t most_bytes_checked_on_loop = 256 * kib;

/// One in chunks may be as large as any.
std::size_t body_bytes_of(const httpd::Exchange& agent) {
  const auto stated = agent.header("Content-Length");
  auto bytes = agent_limits.body_bytes;
  std::from_chars(stated.begin(), stated.end(), bytes);
  return std::min(bytes, agent_limits.body_bytes);
}

Result<provider::CheckedBody> check_if_there_is_memory(const provider::Rules& rules,
                                                       const provider::Route& route,
                                                       std::string body) {
  try {
    return provider::check_body(rules, route, std::move(body));
  } catch (const std::bad_alloc&) {
    return Error{Errc::unavailable, "the relay has no memory for this request", true};
  }
}

} // namespace

Listener::Listener(std::shared_ptr<Context> context, std::shared_ptr<httpd::Server> server,
                   std::string key)
    : context_{std::move(context)}, server_{std::move(server)}, key_{std::move(key)},
      body_bytes_{std::make_shared<ByteAllowance>(context_->dialer->loop(), most_body_bytes)} {}

void Listener::open() {
  // The server calls no hook once it has been dropped, and `close` comes before this is destroyed.
  server_->set_limits(agent_limits);
  server_->serve({.on_request = [this](const auto& agent) { take_head(agent); },
                  .on_status = [](auto...) {},
                  .on_trouble = [](const Error&) {},
                  .on_refusal = [this](httpd::Exchange& agent, unsigned status,
                                       const Error& error) { refuse(agent, error, status); }});
}

bool Listener::has_key(const httpd::Exchange& agent) const {
  const auto keys = provider::keys_in(agent.headers(), agent.target());
  return std::any_of(keys.begin(), keys.end(), [&](const std::string& key) {
    return key.size() == key_.size() && CRYPTO_memcmp(key.data(), key_.data(), key.size()) == 0;
  });
}

/// Anyone on the machine may call, and only the agent is worth a report.
void Listener::refuse(httpd::Exchange& agent, const Error& error, unsigned status) {
  if (has_key(agent))
    context_->report(model_request::Refused{error});
  context_->refuse(agent, error, status);
}

void Listener::take_head(const std::shared_ptr<httpd::DirectExchange>& agent) {
  if (!has_key(*agent))
    return refuse(*agent, {Errc::unauthorized, "the request lacks the key that roomhost gave this "
                                               "generation's agent for its relay"});
  auto target = provider::check_target(context_->format, agent->method(), agent->target());
  if (!target)
    return refuse(*agent, target.error());
  if (const auto coding = agent->header("Content-Encoding");
      !coding.empty() && coding != "identity")
    return refuse(*agent,
                  {Errc::invalid_request, "a compressed request cannot be checked, and is not "
                                          "relayed; turn the agent's compression of requests off"},
                  415);
  const auto arrival = std::make_shared<Arrival>(Arrival{agent, std::move(*target)});
  agent->hold(arrival);
  arrival->share = body_bytes_->ask(
      body_bytes_of(*agent),
      [self = shared_from_this(), weak = std::weak_ptr{arrival}] { self->read_body(weak.lock()); });
}

void Listener::read_body(const std::shared_ptr<Arrival>& arrival) {
  if (const auto agent = arrival->agent.lock())
    agent->read_body([this, arrival](std::string body) { check_body(arrival, std::move(body)); });
}

void Listener::check_body(const std::shared_ptr<Arrival>& arrival, std::string body) {
  const bool small = body.size() <= most_bytes_checked_on_loop;
  auto check = [context = context_, route = arrival->target.route,
                body = std::move(body)]() mutable {
    return check_if_there_is_memory(context->rules, route, std::move(body));
  };
  if (small)
    return admit(*arrival, check());
  context_->dialer->spare_thread().run(
      std::move(check),
      [self = shared_from_this(), arrival](Result<provider::CheckedBody> checked) {
        self->admit(*arrival, std::move(checked));
      });
}

void Listener::admit(Arrival& arrival, Result<provider::CheckedBody> body) {
  const auto agent = arrival.agent.lock();
  if (!agent || agent->over())
    return;
  if (!body)
    return refuse(*agent, body.error());
  const auto id = ++last_request_;
  HttpRequest request{.method = "POST",
                      .url = context_->endpoint.url_for(arrival.target),
                      .headers = context_->endpoint.request_headers(agent->headers()),
                      .body = std::move(body->text),
                      .on_written = [share = std::move(arrival.share)]() mutable { share.reset(); },
                      .relayed = true};
  const auto relayed = std::make_shared<RelayedRequest>(
      context_, id, agent, std::move(request), arrival.target.route, *body,
      [self = shared_from_this(), id] { self->forget(id); });
  requests_.emplace(id, relayed);
  agent->on_gone([relayed] { relayed->abandon(); });
  context_->report(model_request::Arrived{id, std::move(body->model), relayed->usage()});
}

void Listener::pass(ModelRequestId request) {
  if (const auto found = requests_.find(request); found != requests_.end())
    found->second->pass();
}

void Listener::stop(ModelRequestId request, const Error& why) {
  if (const auto found = requests_.find(request); found != requests_.end())
    found->second->stop(why);
}

void Listener::forget(ModelRequestId request) {
  requests_.erase(request);
  if (requests_.empty())
    for (const auto& done : std::exchange(on_closed_, {}))
      done();
}

void Listener::close(std::function<void()> done) {
  server_->drop_all();
  context_->client.close_idle();
  for (const auto& [id, relayed] : std::map{requests_})
    relayed->abandon();
  on_closed_.push_back(std::move(done));
  forget({});
}

} // namespace roomhost::relay
