#include <roomhost/transport/http_server/live_exchange.hpp>

#include <roomhost/messages/append.hpp>
#include <roomhost/messages/text.hpp>
#include <roomhost/messages/to_json.hpp>
#include <roomhost/transport/http_server/request_span.hpp>

#include <fmt/chrono.h>

namespace roomhost::httpd {
namespace {

constexpr std::size_t upload_piece_bytes = std::size_t{256} * 1024;

const std::string& date_header() {
  thread_local std::pair<std::time_t, std::string> last{-1, {}};
  if (const auto now = std::time(nullptr); now != last.first)
    last = {now, fmt::format("Date: {:%a, %d %b %Y %T} GMT\r\n", fmt::gmtime(now))};
  return last.second;
}

} // namespace

void Exchange::respond_json(unsigned status, std::string json) {
  respond(status, "application/json", {.text = std::move(json), .suffix = "\n"});
}

void Exchange::refuse(const Error& error, unsigned status) {
  if (streaming())
    return interrupt_stream();
  if (status == 0)
    status = http_status(error.code);
  if (status == 401)
    add_header("WWW-Authenticate", "Bearer");
  if (status == 429 || status == 503)
    add_header("Retry-After", "1");
  auto problem = to_json(error);
  problem.add("status", status).add("title", reason_for(status));
  problem.add_if_present("upstream", JsonView{error.upstream});
  respond(status, "application/problem+json", {.text = problem.take(), .suffix = "\n"});
}

void Exchange::fail_for_memory(Reached reached) {
  const bool retryable = reached == Reached::nothing || only_reads();
  cut_off({Errc::unavailable,
           retryable ? "the node has no memory for this request"
                     : "the node has no memory for the answer; the request may have run",
           retryable});
}

LiveExchange::LiveExchange(Connection& connection)
    : connection_{&connection}, request_{connection.commons().limits,
                                         connection.commons().hooks.is_upload} {}

void LiveExchange::begin_span(const Tracer& tracer, bool secure) {
  span_ = begin_request_span(tracer, *this, secure);
}

void LiveExchange::read_body(std::function<void(std::string)> done) {
  if (over())
    return;
  on_body_ = std::move(done);
  if (!std::exchange(body_asked_for_, true) && !request_.complete() &&
      request_.is_current_version() && to_lower(header("Expect")) == "100-continue")
    connection_->send({"HTTP/1.1 100 Continue\r\n\r\n"});
  connection_->read_body();
}

void LiveExchange::read_piece(std::function<void(std::string)> done) {
  in_pieces_ = true;
  read_body(std::move(done));
}

bool LiveExchange::has_body() {
  return request_.complete() || (in_pieces_ && request_.body().size() >= upload_piece_bytes);
}

void LiveExchange::deliver_body() {
  std::exchange(on_body_, nullptr)(std::exchange(request_.body(), {}));
}

void LiveExchange::add_header(std::string_view name, std::string_view value) {
  append(headers_, name, ": ", value, "\r\n");
}

/// All but the framing header and the blank line.
std::string LiveExchange::head(unsigned status, std::string_view content_type) {
  connection_->commons().hooks.on_status(label_, status, Connection::Clock::now() - began_);
  status_ = status;
  keep_alive_ = keep_alive_ && request_.complete() && request_.keep_alive();
  std::string text;
  text.reserve(240 + headers_.size());
  append(text, "HTTP/1.1 ", std::to_string(status), " ", reason_for(status),
         "\r\nCache-Control: no-store\r\nX-Content-Type-Options: nosniff\r\n", date_header(),
         headers_);
  if (!content_type.empty())
    append(text, "Content-Type: ", content_type, "\r\n");
  if (!keep_alive_)
    text.append("Connection: close\r\n");
  return text;
}

void LiveExchange::respond(unsigned status, std::string_view content_type, Content body) {
  if (over() || streaming_)
    return;
  auto text = head(status, content_type);
  if (status != 204 && status != 304)
    append(text, "Content-Length: ", std::to_string(size_of(body)), "\r\n");
  text.append("\r\n");
  connection_->send({std::move(text), method() == "HEAD" ? Content{} : std::move(body)});
  finish();
}

void LiveExchange::refuse_and_close(const Refusal& refusal) {
  keep_alive_ = false;
  if (over())
    return;
  if (const auto& answer = connection_->commons().hooks.on_refusal)
    answer(*this, refusal.status, refusal.error);
  else
    refuse(refusal.error, refusal.status);
}

void LiveExchange::open_stream() {
  if (over() || streaming_)
    return;
  add_header("X-Accel-Buffering", "no");
  begin_stream(200, "text/event-stream");
  if (!over())
    connection_->stream_opened();
}

void LiveExchange::open_body(unsigned status, std::string_view content_type) {
  if (!over() && !streaming_)
    begin_stream(status, content_type);
}

void LiveExchange::open_download(unsigned status, std::string_view content_type,
                                 std::optional<std::size_t> length) {
  if (over() || streaming_)
    return;
  downloading_ = true;
  begin_stream(status, content_type, length);
}

void LiveExchange::begin_stream(unsigned status, std::string_view content_type,
                                std::optional<std::size_t> length) {
  streaming_ = true;
  chunked_ = !length && request_.is_current_version();
  if (length)
    add_header("Content-Length", std::to_string(*length));
  else if (chunked_)
    add_header("Transfer-Encoding", "chunked");
  connection_->send({head(status, content_type) + "\r\n"});
  if (method() == "HEAD")
    finish();
}

void LiveExchange::break_off() {
  if (over() || !streaming_)
    return;
  keep_alive_ = false;
  end_request_span(span_, status_, true);
  finish();
}

void LiveExchange::write(Content events, std::function<void()> written) {
  const auto size = size_of(events);
  if (over() || size == 0)
    return;
  if (chunked_)
    connection_->send(
        {fmt::format("{:x}\r\n", size), std::move(events), "\r\n", std::move(written)});
  else
    connection_->send({{}, std::move(events), {}, std::move(written)});
}

void LiveExchange::end_stream() {
  if (over() || !streaming_)
    return;
  if (chunked_)
    connection_->send({"0\r\n\r\n"});
  finish();
}

void LiveExchange::on_gone(std::function<void()> gone) {
  if (!over())
    on_gone_ = std::move(gone);
}

void LiveExchange::cut_off(const Error& error) {
  const auto self = shared_from_this();
  const auto gone = std::exchange(on_gone_, nullptr);
  refuse(error);
  if (gone)
    gone();
}

void LiveExchange::hold(std::shared_ptr<const void> companion) {
  if (!over())
    companions_.push_back(std::move(companion));
}

void LiveExchange::finish() {
  const auto self = shared_from_this();
  end_request_span(span_, status_);
  std::exchange(connection_, nullptr)->response_complete(keep_alive_);
  let_go();
}

std::function<void()> LiveExchange::abandon() {
  connection_ = nullptr;
  end_request_span(span_, status_);
  return [self = shared_from_this()] {
    if (self->on_gone_)
      self->on_gone_();
    self->let_go();
  };
}

/// These may own the exchange.
void LiveExchange::let_go() {
  on_body_ = nullptr;
  on_gone_ = nullptr;
  companions_.clear();
}

} // namespace roomhost::httpd
