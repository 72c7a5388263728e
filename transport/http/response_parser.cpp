#include <roomhost/transport/http/response_parser.hpp>

#include <roomhost/messages/text.hpp>

#include <boost/beast/http/basic_parser.hpp>

#include <bit>
#include <charconv>
#include <limits>

namespace roomhost {
namespace {

constexpr std::size_t least_read_buffer = 2 * kib;
/// Also the most that a response's head, or a chunk's, may take.
constexpr std::size_t most_read_buffer = 128 * kib;

/// Gunicorn closes an idle connection after two seconds, and does not say so.
constexpr Millis usual_idle_lifetime{1500};
constexpr Millis longest_idle_lifetime{4000};
/// For the response to get here, and the next request to get there.
constexpr Millis idle_margin{1000};

/// By a header such as `Keep-Alive: timeout=5, max=100`.
Millis idle_lifetime_of(std::string_view keep_alive) {
  const auto words = split_words(to_lower(keep_alive), " \t,;=\"");
  const auto name = std::find(words.begin(), words.end(), "timeout");
  const auto value = words.end() - name > 1 ? std::string_view{name[1]} : "";
  std::uint32_t seconds = 0;
  if (std::from_chars(value.begin(), value.end(), seconds).ec != std::errc{})
    return usual_idle_lifetime;
  const Millis timeout = std::chrono::seconds{seconds};
  return std::min(std::max(timeout - idle_margin, timeout / 2), longest_idle_lifetime);
}

} // namespace

class ResponseParser::Grammar final : public boost::beast::http::basic_parser<false> {
public:
  Grammar() {
    header_limit(most_read_buffer);
    body_limit(std::numeric_limits<std::uint64_t>::max());
  }

  HttpResponseHead head;
  std::string_view piece;
  Millis idle_lifetime = usual_idle_lifetime;

private:
  using Text = boost::beast::string_view;
  using Code = boost::beast::error_code;

  void on_response_impl(int status, Text, int, Code&) override { head.status = status; }

  void on_field_impl(boost::beast::http::field, Text name, Text value, Code&) override {
    const auto [header, first] = head.headers.emplace(to_lower(name), value);
    if (!first && header->first == "www-authenticate")
      header->second.append(", ").append(value);
    if (first && header->first == "keep-alive")
      idle_lifetime = idle_lifetime_of(value);
  }

  std::size_t on_body_impl(Text body, Code&) override {
    piece = body;
    return body.size();
  }

  std::size_t on_chunk_body_impl(std::uint64_t, Text body, Code& code) override {
    return on_body_impl(body, code);
  }

  void on_request_impl(boost::beast::http::verb, Text, Text, int, Code&) override {}
  void on_header_impl(Code&) override {}
  void on_body_init_impl(const boost::optional<std::uint64_t>&, Code&) override {}
  void on_chunk_header_impl(std::uint64_t, Text, Code&) override {}
  void on_finish_impl(Code&) override {}
};

ResponseParser::ResponseParser() : ResponseParser{most_read_buffer} {}
ResponseParser::ResponseParser(std::size_t piece_bytes)
    : grammar_{std::make_unique<Grammar>()}, piece_bytes_{piece_bytes} {}
ResponseParser::~ResponseParser() = default;

std::span<char> ResponseParser::space() {
  const auto held = end_ - begin_;
  const auto useful = std::max(std::min(end_ + 1, piece_bytes_), held + 1);
  const auto wanted = std::clamp(std::bit_ceil(useful), least_read_buffer, most_read_buffer);
  if (wanted > buffer_.size() || wanted * 4 <= buffer_.size()) {
    std::string resized(wanted, '\0');
    buffer_.copy(resized.data(), held, begin_);
    buffer_.swap(resized);
  } else {
    std::char_traits<char>::move(buffer_.data(), buffer_.data() + begin_, held);
  }
  begin_ = 0;
  end_ = held;
  return std::span{buffer_}.subspan(held);
}

void ResponseParser::commit(std::size_t bytes) {
  end_ += bytes;
}

void ResponseParser::end_of_input() {
  boost::beast::error_code unfinished;
  if (has_head() && grammar_->need_eof())
    grammar_->put_eof(unfinished);
}

Result<bool> ResponseParser::advance() {
  grammar_->piece = {};
  if (begin_ == end_)
    return false;
  boost::beast::error_code code;
  begin_ += grammar_->put(boost::asio::buffer(buffer_.data() + begin_, end_ - begin_), code);
  if (code == boost::beast::http::error::need_more && end_ - begin_ < most_read_buffer)
    return false;
  if (code == boost::beast::http::error::need_more)
    code = boost::beast::http::error::header_limit;
  if (code)
    return Error{Errc::unavailable, "sent a reply that is not valid HTTP: " + code.message()};
  // An interim response, such as 100 or 103, comes before the real one.
  if (has_head() && grammar_->head.status / 100 == 1) {
    grammar_ = std::make_unique<Grammar>();
    continued_ = true;
  }
  return true;
}

bool ResponseParser::has_head() const {
  return grammar_->is_header_done();
}

HttpResponseHead ResponseParser::take_head() {
  return std::move(grammar_->head);
}

std::string_view ResponseParser::piece() const {
  return grammar_->piece;
}

bool ResponseParser::done() const {
  return grammar_->is_done();
}

bool ResponseParser::reusable() const {
  return done() && begin_ == end_ && grammar_->keep_alive();
}

Millis ResponseParser::idle_lifetime() const {
  return grammar_->idle_lifetime;
}

} // namespace roomhost
