#include <roomhost/node/cluster/leased_exchange.hpp>

#include <roomhost/messages/text.hpp>
#include <roomhost/messages/to_json.hpp>
#include <roomhost/node/api/event_stream.hpp>
#include <roomhost/node/api/request.hpp>

namespace roomhost::cluster {

std::shared_ptr<LeasedExchange> LeasedExchanges::open(httpd::ExchangePtr http, RoomId room) {
  auto exchange =
      std::make_shared<LeasedExchange>(std::move(http), std::move(room), session_, open_);
  // An answer that was held back must still be there to fail.
  exchange->hold(exchange);
  return exchange;
}

std::vector<std::shared_ptr<LeasedExchange>> LeasedExchanges::unfinished() const {
  std::vector<std::shared_ptr<LeasedExchange>> found;
  for (auto* exchange : *open_)
    if (!exchange->over())
      found.push_back(exchange->shared_from_this());
  return found;
}

LeasedExchange::LeasedExchange(httpd::ExchangePtr http, RoomId room, const etcd::Session& session,
                               std::shared_ptr<std::set<LeasedExchange*>> registry)
    : http_{std::move(http)}, room_{std::move(room)}, session_{session},
      lease_{session.self().lease}, registry_{std::move(registry)} {
  registry_->insert(this);
}

LeasedExchange::~LeasedExchange() {
  registry_->erase(this);
}

void LeasedExchange::gather(std::function<void()> done) {
  if (only_reads())
    return done();
  http_->read_body([self = shared_from_this(), done = std::move(done)](std::string body) {
    self->body_ = std::move(body);
    done();
  });
}

bool LeasedExchange::is_mcp() const {
  const auto path = target().substr(0, target().find('?'));
  return method() == "POST" && (path.ends_with("/mcp") || path.ends_with("/mcp/"));
}

void LeasedExchange::read_body(std::function<void(std::string)> done) {
  done(is_mcp() ? body_ : std::move(body_));
}

void LeasedExchange::add_header(std::string_view name, std::string_view value) {
  if (to_lower(name) == "location")
    turn_.value = whole_number(value.substr(value.rfind('/') + 1)).value_or(0);
  if (!over() && current())
    http_->add_header(name, value);
}

void LeasedExchange::respond(unsigned status, std::string_view content_type, httpd::Content body) {
  if (!over() && current())
    http_->respond(status, content_type, std::move(body));
}

void LeasedExchange::open_stream() {
  if (!over() && current())
    http_->open_stream();
}

void LeasedExchange::open_download(unsigned status, std::string_view content_type,
                                   std::optional<std::size_t> length) {
  if (!over() && current())
    http_->open_download(status, content_type, length);
}

void LeasedExchange::interrupt_stream() {
  if (!over() && current())
    http_->interrupt_stream();
}

void LeasedExchange::write(httpd::Content events, std::function<void()> written) {
  if (!over() && current())
    http_->write(std::move(events), std::move(written));
}

void LeasedExchange::end_stream() {
  if (!over() && current())
    http_->end_stream();
}

void LeasedExchange::cut_off(const Error& error) {
  if (!over() && current())
    http_->cut_off(error);
}

void LeasedExchange::fail(const Error& error) {
  const auto self = shared_from_this();
  if (over())
    return;
  if (streaming())
    http_->write({last_words(error)});
  http_->cut_off(error);
}

std::string LeasedExchange::last_words(const Error& error) const {
  if (turn_ && awaited)
    return serve::event_frame(serve::own_event(room_, {}, turn_, event::Warning{error}));
  if (turn_) {
    const TurnOutcome outcome{.turn = turn_, .status = TurnStatus::failed, .error = error};
    return serve::event_frame(serve::own_event(room_, {}, turn_, event::TurnEnded{outcome}));
  }
  const auto request = is_mcp() ? Json::parse(body_) : Json{};
  if (!request || (*request)["id"].missing())
    return {};
  JsonObject reply;
  reply.add("jsonrpc", "2.0").add("id", (*request)["id"]);
  if ((*request)["method"].equals("tools/call")) {
    const auto text = JsonObject{}.add("type", "text").add("text", error.message());
    JsonObject result;
    result.add("resultType", "complete").add("content", JsonArray{}.add(text));
    reply.add("result", result.add("isError", true));
  } else {
    constexpr int internal_error = -32603;
    JsonObject failure;
    failure.add("code", internal_error).add("message", error.message());
    reply.add("error", failure.add("data", to_json(error)));
  }
  return serve::event_frame("message", reply.take());
}

} // namespace roomhost::cluster
