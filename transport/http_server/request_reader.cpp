#include <roomhost/transport/http_server/request_reader.hpp>

#include <roomhost/transport/http_server/headroom.hpp>
#include <roomhost/transport/http_server/target.hpp>

#include <boost/beast/core/string.hpp>
#include <boost/beast/http/basic_parser.hpp>
#include <boost/beast/http/status.hpp>
#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <vector>

namespace roomhost::httpd {
namespace {

namespace beast_http = boost::beast::http;

constexpr std::size_t usual_head_bytes = 640;
constexpr std::size_t usual_fields = 16;
/// A larger body gets its memory as it arrives, in a few long strides.
constexpr std::size_t small_body_bytes = std::size_t{64} * 1024;
constexpr std::size_t body_growth = 16;
/// What bodies leave for everyone's small allocations.
constexpr std::size_t spare_bytes = std::size_t{4} * 1024 * 1024;
/// How often a body is copied, at most, on its way to a server, the agent or the store.
constexpr std::size_t copies_of_a_body = 4;

Refusal too_large(unsigned status, std::string_view part, const std::string& key,
                  std::size_t limit) {
  return {status,
          {Errc::limit_exceeded,
           fmt::format("the request's {} is too large ({} is {})", part, key, limit)}};
}

Refusal malformed(std::string_view cause) {
  return {400, {Errc::invalid_request, fmt::format("the request is not valid HTTP: {}", cause)}};
}

} // namespace

std::string_view reason_for(unsigned status) {
  return beast_http::obsolete_reason(beast_http::int_to_status(status));
}

/// Beast's grammar, with the whole head kept in one string: its own container allocates for each
/// field.
class RequestReader::Parser final : public beast_http::basic_parser<true> {
public:
  explicit Parser(decltype(ServerHooks::is_upload) is_upload) : is_upload_{is_upload} {}

  std::string_view method() const { return text_of(method_); }
  std::string_view target() const { return text_of(target_); }
  int version() const { return version_; }
  std::string& body() { return body_; }

  std::string_view header(std::string_view name) const {
    for (const auto& field : fields_)
      if (field.name.size == name.size() && boost::beast::iequals(text_of(field.name), name))
        return text_of(field.value);
    return {};
  }

  HeaderList headers() const {
    HeaderList all;
    all.reserve(fields_.size());
    for (const auto& field : fields_)
      all.emplace_back(text_of(field.name), text_of(field.value));
    return all;
  }

  std::ptrdiff_t count(beast_http::field kind) const {
    return std::count_if(fields_.begin(), fields_.end(),
                         [&](const Field& field) { return field.kind == kind; });
  }

private:
  using Text = boost::beast::string_view;
  using Code = boost::beast::error_code;

  struct Span {
    std::size_t offset = 0;
    std::size_t size = 0;
  };
  struct Field {
    beast_http::field kind;
    Span name;
    Span value;
  };

  Span keep(Text text) {
    head_.append(text.data(), text.size());
    return {head_.size() - text.size(), text.size()};
  }
  std::string_view text_of(Span span) const { return {head_.data() + span.offset, span.size}; }

  void on_request_impl(beast_http::verb, Text method, Text target, int version, Code&) override {
    head_.reserve(usual_head_bytes);
    fields_.reserve(usual_fields);
    method_ = keep(method);
    std::string_view path{target.data(), target.size()};
    if (const auto authority = take_authority(path); !authority.empty()) {
      // It comes first, and so is found in place of a Host header.
      fields_.push_back({beast_http::field::unknown, keep("Host"), keep(authority)});
      if (!path.starts_with('/'))
        target_ = keep("/");
    }
    target_.offset = head_.size() - target_.size;
    append_target(head_, path);
    target_.size = head_.size() - target_.offset;
    version_ = version;
    uploads_ = is_upload_ != nullptr && is_upload_(this->method(), this->target());
    if (uploads_)
      body_limit(std::numeric_limits<std::uint64_t>::max());
  }

  /// A trailer is no header, and comes after the head has been judged.
  void on_field_impl(beast_http::field kind, Text name, Text value, Code&) override {
    if (!is_header_done())
      fields_.push_back({kind, keep(name), keep(value)});
  }

  void on_body_init_impl(const boost::optional<std::uint64_t>& length, Code&) override {
    length_ = length.value_or(0);
    body_.reserve(std::min(length_, small_body_bytes));
  }

  std::size_t on_body_impl(Text piece, Code&) override {
    if (const auto size = body_.size() + piece.size();
        size > body_.capacity() && size > small_body_bytes && !uploads_) {
      body_.reserve(std::clamp(length_, size, size * body_growth));
      require_headroom(1, spare_bytes);
    }
    body_.append(piece.data(), piece.size());
    return piece.size();
  }

  std::size_t on_chunk_body_impl(std::uint64_t, Text piece, Code& code) override {
    return on_body_impl(piece, code);
  }

  void on_response_impl(int, Text, int, Code&) override {}
  void on_header_impl(Code&) override {}
  void on_chunk_header_impl(std::uint64_t, Text, Code&) override {}
  void on_finish_impl(Code&) override {}

  decltype(ServerHooks::is_upload) is_upload_;
  bool uploads_ = false;
  std::string head_;
  Span method_;
  Span target_;
  int version_ = 11;
  std::vector<Field> fields_;
  /// Zero if it is not stated.
  std::size_t length_ = 0;
  std::string body_;
};

RequestReader::RequestReader(const ServerLimits& limits, decltype(ServerHooks::is_upload) is_upload)
    : parser_{std::make_unique<Parser>(is_upload)}, limits_{limits} {
  // Beast's own limit holds for each piece that it is given, not for the head, so `take` counts.
  parser_->header_limit(std::numeric_limits<std::uint32_t>::max());
  parser_->body_limit(limits_.body_bytes);
}

RequestReader::~RequestReader() = default;

std::optional<Refusal> RequestReader::take(std::string& bytes) {
  const bool in_head = !has_head();
  parser_->eager(!in_head);
  boost::system::error_code failure;
  const auto taken = parser_->put(boost::asio::const_buffer{bytes.data(), bytes.size()}, failure);
  bytes.erase(0, taken);
  const bool wants_more = failure == beast_http::error::need_more;
  if (in_head)
    head_bytes_ += taken;
  // What Beast leaves untaken is an unfinished head, chunk size or trailer.
  if ((in_head ? head_bytes_ : 0) + (wants_more ? bytes.size() : 0) > limits_.header_bytes)
    return too_large(431, "head", limits_.name("maxHeaderBytes"), limits_.header_bytes);
  if (failure == beast_http::error::body_limit)
    return too_large(413, "body", limits_.name("maxBodyBytes"), limits_.body_bytes);
  if (failure && !wants_more)
    return malformed(failure.message());
  if (in_head && has_head()) {
    if (parser_->count(beast_http::field::host) > 1)
      return malformed("it has more than one Host");
    if (!parser_->chunked() && parser_->count(beast_http::field::transfer_encoding) > 0)
      return malformed("its Transfer-Encoding is not chunked");
  }
  if (complete() && body().size() > small_body_bytes)
    require_headroom(copies_of_a_body, body().size());
  return std::nullopt;
}

bool RequestReader::has_head() const {
  return parser_->is_header_done();
}

bool RequestReader::complete() const {
  return parser_->is_done();
}

std::string_view RequestReader::method() const {
  return parser_->method();
}

std::string_view RequestReader::target() const {
  return parser_->target();
}

std::string_view RequestReader::header(std::string_view name) const {
  return parser_->header(name);
}

HeaderList RequestReader::headers() const {
  return parser_->headers();
}

bool RequestReader::is_current_version() const {
  return parser_->version() >= 11;
}

bool RequestReader::keep_alive() const {
  return is_current_version() && parser_->keep_alive();
}

std::string& RequestReader::body() {
  return parser_->body();
}

} // namespace roomhost::httpd
