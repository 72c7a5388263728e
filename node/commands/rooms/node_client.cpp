#include <roomhost/node/commands/rooms/node_client.hpp>

#include <roomhost/messages/sse_parser.hpp>
#include <roomhost/node/commands/room_config.hpp>
#include <roomhost/node/service/tokens.hpp>
#include <roomhost/transport/http/dialer.hpp>
#include <roomhost/transport/http/http_client.hpp>

#include <boost/asio/co_spawn.hpp>
#include <fmt/core.h>

namespace roomhost {
namespace {

constexpr std::string_view default_node_url = "http://127.0.0.1:7420";
constexpr std::size_t most_answer_bytes = 256 * mib;

/// Gathers the data of each event.
struct EventTexts final : SseConsumer {
  void on_data(std::string_view piece) override { current += piece; }
  void on_event(std::string_view) override { complete.push_back(std::exchange(current, {})); }

  std::string current;
  std::vector<std::string> complete;
};

class HttpNodeClient final : public NodeClient {
public:
  HttpNodeClient(HttpUrl url, std::string token, std::string ca_file)
      : url_{std::move(url)}, token_{std::move(token)}, client_{std::make_shared<Dialer>(loop_),
                                                                std::move(ca_file)} {
    if (url_.target.ends_with('/'))
      url_.target.pop_back();
  }

  Result<Json> ask(Call call) override {
    CancelScope scope{loop_};
    HttpExchange exchange{client_, scope};
    if (auto sent = send(scope, exchange, std::move(call)); !sent)
      return sent.error();
    auto body = wait(exchange.read_all(most_answer_bytes));
    if (!body)
      return body.error();
    return body->empty() ? Json{} : json_in(std::move(*body));
  }

  Result<void> download(Call call, const std::function<Result<void>(const std::string&)>& begin,
                        const std::function<Result<void>(std::string_view)>& take) override {
    CancelScope scope{loop_};
    HttpExchange exchange{client_, scope};
    const auto head = send(scope, exchange, std::move(call));
    auto taken = !head ? head.error() : begin ? begin(head->media_type()) : Result<void>{};
    while (taken) {
      const auto piece = wait(exchange.read());
      if (piece && piece->empty())
        break;
      taken = piece ? take(*piece) : piece.error();
    }
    return taken;
  }

  Result<void> follow(Call call, const std::function<Result<void>(const Json&)>& take) override {
    CancelScope scope{loop_};
    HttpExchange exchange{client_, scope};
    call.headers["Accept"] = "text/event-stream";
    if (auto sent = send(scope, exchange, std::move(call)); !sent)
      return sent.error();
    SseParser parser;
    EventTexts events;
    while (events.current.size() <= most_answer_bytes) {
      const auto piece = wait(exchange.read());
      if (!piece || piece->empty())
        return piece ? Result<void>{} : piece.error();
      parser.feed(*piece, events);
      for (auto& text : std::exchange(events.complete, {})) {
        const auto event = json_in(std::move(text));
        if (auto taken = event ? take(*event) : event.error(); !taken)
          return taken;
      }
    }
    return not_a_node("sent an event with no end");
  }

private:
  template <class T>
  Result<T> wait(boost::asio::awaitable<Result<T>> work) {
    std::optional<Result<T>> outcome;
    boost::asio::co_spawn(loop_, std::move(work), [&](std::exception_ptr thrown, Result<T> result) {
      if (thrown)
        std::rethrow_exception(thrown);
      outcome = std::move(result);
    });
    loop_.restart();
    while (!outcome)
      loop_.run_one();
    if (!*outcome && outcome->error().code != Errc::invalid_config)
      return Error{Errc::unavailable, "the node " + outcome->error().detail};
    return std::move(*outcome);
  }

  Result<HttpResponseHead> send(CancelScope& scope, HttpExchange& exchange, Call call) {
    HttpRequest request{std::move(call.method), url_, std::move(call.headers),
                        std::move(call.body)};
    request.url.target += call.path;
    request.set("Authorization", "Bearer " + token_);
    if (!request.body.empty())
      request.set("Content-Type", "application/json");
    std::optional<Error> unread;
    const auto next_piece = [&](const Handler<std::string>& done) {
      auto piece = call.upload();
      if (!piece) {
        unread = piece.error();
        scope.cancel();
      }
      done(std::move(piece));
    };
    if (call.upload)
      request.upload = HttpUpload{call.upload_length, next_piece};
    auto head = wait(exchange.send(std::move(request)));
    if (!head || head->ok())
      return unread ? *unread : std::move(head);
    auto body = wait(exchange.read_all(mib));
    if (const auto problem = body ? Json::parse(std::move(*body)) : body.error();
        problem && (*problem)["code"].is_string())
      return error_in(*problem);
    return not_a_node(fmt::format("answered HTTP {}", head->status));
  }

  Result<Json> json_in(std::string text) const {
    auto json = Json::parse(std::move(text), std::numeric_limits<std::size_t>::max());
    return json ? json : not_a_node("answered with something other than JSON");
  }

  Error not_a_node(std::string_view clause) const {
    return {Errc::unavailable, fmt::format("{} {}; is it a roomhost node?", url_.origin(), clause)};
  }

  HttpUrl url_;
  std::string token_;
  boost::asio::io_context loop_{1};
  HttpClient client_;
};

/// The token of this machine's node is never sent to another machine unasked.
Result<std::string> token_for(const HttpUrl& url, const NodeAddress& address,
                              const Environment& environment) {
  if (!address.token_file.empty())
    return serve::read_token_file(address.token_file);
  if (const auto set = environment.find(serve::token_variable); set != environment.end())
    return serve::checked_token(set->second, serve::token_variable);
  const bool is_local = url.host == "127.0.0.1" || url.host == "::1" || url.host == "localhost";
  const auto state = state_folder(address.state, environment, "node");
  if (state && (is_local || !address.state.empty()))
    if (auto token = serve::read_token_file(*state / "token"))
      return token;
  return Error{
      Errc::invalid_request,
      "no token was found: set ROOMHOST_TOKEN, or give --token-file or the node's --state"};
}

} // namespace

Error error_in(JsonView problem) {
  return {errc_named(problem["code"].string()).value_or(Errc::internal),
          problem["detail"].string()};
}

Result<std::shared_ptr<NodeClient>> NodeClient::make(const NodeAddress& address,
                                                     const Environment& environment) {
  const auto from_environment = environment.find("ROOMHOST_URL");
  auto url = HttpUrl::parse(!address.url.empty()                    ? address.url
                            : from_environment != environment.end() ? from_environment->second
                                                                    : default_node_url);
  if (!url)
    return Error{Errc::invalid_request, "the node's URL: " + url.error().detail};
  auto token = token_for(*url, address, environment);
  if (!token)
    return token.error();
  return std::shared_ptr<NodeClient>{
      std::make_shared<HttpNodeClient>(std::move(*url), std::move(*token), address.ca_file)};
}

} // namespace roomhost
