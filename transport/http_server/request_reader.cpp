#include <roomhost/transport/http_server/request_reader.hpp>

#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/status.hpp>
#include <boost/beast/http/string_body.hpp>
#include <fmt/core.h>

namespace roomhost::httpd {
namespace {

namespace beast_http = boost::beast::http;

Refusal too_large(unsigned status, std::string_view part, std::string_view key, std::size_t limit) {
  return {status,
          {Errc::limit_exceeded,
           fmt::format("the request's {} is too large (node.{} is {})", part, key, limit)}};
}

Refusal malformed(std::string_view cause) {
  return {400, {Errc::invalid_request, fmt::format("the request is not valid HTTP: {}", cause)}};
}

} // namespace

std::string_view reason_for(unsigned status) {
  return beast_http::obsolete_reason(beast_http::int_to_status(status));
}

struct RequestReader::Parser : beast_http::request_parser<beast_http::string_body> {};

RequestReader::RequestReader(const ServerLimits& limits)
    : parser_{std::make_unique<Parser>()}, header_limit_{limits.header_bytes},
      body_limit_{limits.body_bytes} {
  // Beast's own limit holds for each piece that it is given, not for the head, so `take` counts.
  parser_->header_limit(std::numeric_limits<std::uint32_t>::max());
  parser_->body_limit(body_limit_);
}

RequestReader::~RequestReader() = default;

std::optional<Refusal> RequestReader::take(std::string& bytes) {
  const bool in_head = !has_head();
  parser_->eager(!in_head);
  boost::system::error_code failure;
  std::size_t taken = 0;
  try {
    taken = parser_->put(boost::asio::const_buffer{bytes.data(), bytes.size()}, failure);
  } catch (const std::length_error&) {
    return malformed("one of its fields is over 64 KiB");
  }
  bytes.erase(0, taken);
  const bool wants_more = failure == beast_http::error::need_more;
  if (in_head)
    head_bytes_ += taken;
  // What Beast leaves untaken is an unfinished head, chunk size or trailer.
  if ((in_head ? head_bytes_ : 0) + (wants_more ? bytes.size() : 0) > header_limit_)
    return too_large(431, "head", "maxHeaderBytes", header_limit_);
  if (failure == beast_http::error::body_limit)
    return too_large(413, "body", "maxBodyBytes", body_limit_);
  if (failure && !wants_more)
    return malformed(failure.message());
  if (in_head && has_head()) {
    if (parser_->get().count(beast_http::field::host) > 1)
      return malformed("it has more than one Host");
    if (!parser_->chunked() && parser_->get().count(beast_http::field::transfer_encoding) > 0)
      return malformed("its Transfer-Encoding is not chunked");
  }
  return std::nullopt;
}

bool RequestReader::has_head() const {
  return parser_->is_header_done();
}

bool RequestReader::complete() const {
  return parser_->is_done();
}

std::string_view RequestReader::method() const {
  return parser_->get().method_string();
}

std::string_view RequestReader::target() const {
  return parser_->get().target();
}

std::string_view RequestReader::header(std::string_view name) const {
  return parser_->get()[name];
}

bool RequestReader::is_current_version() const {
  return parser_->get().version() >= 11;
}

bool RequestReader::keep_alive() const {
  return is_current_version() && parser_->keep_alive();
}

std::string& RequestReader::body() {
  return parser_->get().body();
}

} // namespace roomhost::httpd
