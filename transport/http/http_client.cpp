#include <roomhost/transport/http/http_client.hpp>

#include <roomhost/transport/http/authorizer.hpp>
#include <roomhost/transport/http/content_decoder.hpp>
#include <roomhost/transport/http/http_socket.hpp>
#include <roomhost/transport/http/response_parser.hpp>

#include <boost/asio/post.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <fmt/core.h>

namespace roomhost {
namespace {

using boost::asio::awaitable;

constexpr std::size_t most_idle_sockets = 64;
constexpr std::size_t relayed_piece_bytes = 4 * kib;
constexpr int most_redirects = 5;
constexpr int most_new_credentials = 2;

Error http_failure(std::string detail) {
  return {Errc::unavailable, std::move(detail)};
}

Error exchange_cancelled() {
  return {Errc::cancelled, "did not answer before the request was given up"};
}

/// A 302 or a 303 may come after a POST has been acted on.
bool asks_to_send_again(const HttpRequest& request, unsigned status) {
  return status == 301 || status == 307 || status == 308 ||
         (request.method == "GET" && (status == 302 || status == 303));
}

/// A server behind a proxy that ends TLS takes its own URL for an http one.
std::string location_of(const HttpResponseHead& head, const HttpUrl& asked) {
  auto location = head.header("location");
  if (asked.secure && location.starts_with("http://" + asked.authority() + '/'))
    location.insert(std::string_view{"http"}.size(), "s");
  return location;
}

} // namespace

HttpClient::HttpClient(std::shared_ptr<Dialer> dialer, std::string ca_file)
    : dialer_{std::move(dialer)}, ca_file_{std::move(ca_file)} {}

void HttpClient::confine_to(std::shared_ptr<const AddressPolicy> address_policy) {
  address_policy_ = std::move(address_policy);
  close_idle();
}

void HttpClient::close_idle() {
  idle_.clear();
}

std::shared_ptr<HttpSocket> HttpClient::take_idle(const std::string& origin) {
  // The newest first: it is the least likely to be closing, and lets the others expire.
  for (auto at = idle_.end(); at != idle_.begin();) {
    if ((--at)->origin != origin)
      continue;
    auto socket = std::move(at->socket);
    at = idle_.erase(at);
    if (socket->wake())
      return socket;
  }
  return nullptr;
}

void HttpClient::keep_idle(std::string origin, std::shared_ptr<HttpSocket> socket,
                           Millis lifetime) {
  std::erase_if(idle_, [](const Idle& idle) { return idle.socket->closed(); });
  if (idle_.size() == most_idle_sockets)
    idle_.erase(idle_.begin());
  socket->rest(lifetime);
  idle_.push_back({std::move(origin), std::move(socket)});
}

HttpExchange::HttpExchange(HttpClient& client, CancelScope& scope)
    : client_{client}, scope_{scope} {
  scope_.close_socket_ = [this] {
    if (socket_)
      socket_->close();
  };
}

HttpExchange::~HttpExchange() {
  scope_.close_socket_ = nullptr;
}

awaitable<Result<HttpResponseHead>> HttpExchange::send(HttpRequest request) {
  may_have_arrived_ = moved_ = false;
  const auto authorizer = client_.authorizer_;
  if (authorizer && !authorizer->ready()) {
    const std::function prepare = [&](Handler<bool> done) { authorizer->prepare(std::move(done)); };
    const auto prepared = co_await consult(prepare);
    if (!prepared)
      co_return prepared.error();
  }
  for (int redirects = 0, refusals = 0; redirects <= most_redirects;) {
    const auto credential = authorizer ? authorizer->credential() : std::string{};
    if (!credential.empty())
      request.set("Authorization", credential);
    auto head = co_await ask(request);
    if (head && authorizer && (head->status == 401 || head->status == 403)) {
      may_have_arrived_ = false;
      const bool final = ++refusals > most_new_credentials;
      const std::function answer = [&](Handler<bool> done) {
        authorizer->answer({*head, peer_, credential, final}, std::move(done));
      };
      const auto renewed = co_await consult(answer);
      if (!renewed)
        co_return renewed.error();
      if (*renewed && !final)
        continue;
      may_have_arrived_ = true;
    }
    if (!head || request.relayed || !asks_to_send_again(request, head->status))
      co_return head;
    may_have_arrived_ = false;
    auto next = request.url.follow(location_of(*head, request.url));
    if (!next)
      co_return http_failure("redirected the request to " + next.error().detail);
    request.url = std::move(*next);
    moved_ = (moved_ || redirects == 0) && (head->status == 301 || head->status == 308);
    ++redirects;
  }
  co_return http_failure(fmt::format("redirected the request more than {} times", most_redirects));
}

awaitable<Result<bool>> HttpExchange::consult(const std::function<void(Handler<bool>)>& start) {
  if (scope_.cancelled())
    co_return exchange_cancelled();
  auto outcome = co_await scope_.wait_for(start);
  if (scope_.cancelled())
    co_return exchange_cancelled();
  co_return outcome;
}

awaitable<Result<void>> HttpExchange::vet(HttpUrl url) {
  if (scope_.cancelled())
    co_return exchange_cancelled();
  socket_ = std::make_shared<HttpSocket>(client_.dialer_->loop());
  auto vetted = co_await socket_->vet(scope_, *client_.dialer_, url, *client_.address_policy_);
  if (scope_.cancelled())
    co_return exchange_cancelled();
  co_return vetted;
}

awaitable<Result<HttpResponseHead>> HttpExchange::ask(HttpRequest& request) {
  const auto head = request_head(request);
  if (!head)
    co_return head.error();
  const auto connected = co_await connect(request.url);
  if (!connected)
    co_return connected.error();
  if (!check_lease(client_.dialer_->lease()))
    co_return http_failure("was sent nothing, because the node lost its lease");
  may_have_arrived_ = true;
  peer_ = socket_->peer();
  // A server may refuse a request and close without reading all of it. Its reply still says why.
  const auto written = co_await socket_->write(*head, request.body);
  written_ = static_cast<bool>(written);
  if (request.relayed)
    std::string{}.swap(request.body);
  if (request.on_written)
    request.on_written();
  response_ = request.relayed ? std::make_unique<ResponseParser>(relayed_piece_bytes)
                              : std::make_unique<ResponseParser>();
  auto upload = std::exchange(request.upload, std::nullopt);
  written_ = written_ && (!upload || upload->length == 0);
  while (!response_->has_head()) {
    if (upload && response_->continued()) {
      written_ = co_await write_upload(*upload);
      upload.reset();
    }
    const auto advanced = co_await advance();
    if (!advanced)
      co_return advanced.error();
  }
  auto answered = response_->take_head();
  decoder_ = ContentDecoder::of(answered.header("content-encoding"));
  if (decoder_)
    answered.headers.erase("content-encoding");
  co_return answered;
}

awaitable<bool> HttpExchange::write_upload(const HttpUpload& upload) {
  for (bool last = false; !last;) {
    auto piece = co_await scope_.wait_for(upload.next);
    if (!piece)
      co_return false;
    last = piece->empty();
    const auto size = upload.length ? std::string{} : fmt::format("{:x}\r\n", piece->size());
    piece->append(upload.length ? "" : "\r\n");
    const auto written = co_await socket_->write(size, *piece);
    if (!written)
      co_return false;
  }
  co_return true;
}

awaitable<Result<void>> HttpExchange::connect(const HttpUrl& url) {
  if (scope_.cancelled())
    co_return exchange_cancelled();
  url_ = url;
  origin_ = url.origin();
  socket_ = client_.take_idle(origin_);
  if (socket_)
    co_return Result<void>{};
  socket_ = std::make_shared<HttpSocket>(client_.dialer_->loop());
  auto opened = co_await socket_->open(scope_, *client_.dialer_, url, client_.ca_file_,
                                       client_.address_policy_.get());
  if (scope_.cancelled())
    co_return exchange_cancelled();
  if (!opened)
    opened.error().detail.insert(0, fmt::format("could not be reached at {}: ", origin_));
  co_return opened;
}

/// One step through the response. At its end the connection goes back to the client.
awaitable<Result<void>> HttpExchange::advance() {
  auto advanced = response_->advance();
  while (advanced && !*advanced && !response_->done()) {
    const auto bytes = co_await socket_->read(response_->space());
    if (scope_.cancelled())
      co_return exchange_cancelled();
    if (!bytes)
      co_return http_failure("dropped the connection: " + bytes.error().detail);
    response_->commit(*bytes);
    if (*bytes == 0)
      response_->end_of_input();
    if (*bytes == 0 && !response_->done())
      co_return http_failure("closed the connection before it had answered in full");
    advanced = response_->advance();
  }
  if (!advanced)
    co_return advanced.error();
  if (response_->reusable() && written_ && !scope_.cancelled())
    client_.keep_idle(origin_, std::move(socket_), response_->idle_lifetime());
  co_return Result<void>{};
}

awaitable<Result<std::string_view>> HttpExchange::read() {
  return decoder_ ? read_decoded() : read_as_sent();
}

awaitable<Result<std::string_view>> HttpExchange::read_decoded() {
  // A few bytes may stand for many pieces, between which other work must get its turn.
  co_await boost::asio::post(client_.dialer_->loop(), boost::asio::use_awaitable);
  while (!scope_.cancelled()) {
    auto piece = decoder_->next();
    if (!piece || !piece->empty())
      co_return piece;
    if (decoder_->ended()) {
      const auto finished = decoder_->finish();
      co_return finished ? piece : finished.error();
    }
    piece = co_await read_as_sent();
    if (!piece)
      co_return piece;
    if (piece->empty())
      decoder_->end();
    else
      decoder_->add(*piece);
  }
  co_return exchange_cancelled();
}

awaitable<Result<std::string_view>> HttpExchange::read_as_sent() {
  while (!scope_.cancelled() && !response_->done()) {
    const auto advanced = co_await advance();
    if (!advanced)
      co_return advanced.error();
    if (!response_->piece().empty())
      co_return response_->piece();
  }
  if (scope_.cancelled())
    co_return exchange_cancelled();
  co_return std::string_view{};
}

awaitable<Result<std::string>> HttpExchange::read_all(std::size_t limit) {
  std::string body;
  for (;;) {
    const auto piece = co_await read();
    if (!piece)
      co_return piece.error();
    if (piece->empty())
      co_return body;
    if (piece->size() > limit - body.size()) {
      Error too_long{Errc::limit_exceeded, fmt::format("answered with over {} bytes", limit)};
      co_return too_long;
    }
    body += *piece;
  }
}

} // namespace roomhost
