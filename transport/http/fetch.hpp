#pragma once

#include <roomhost/transport/http/http_message.hpp>

#include <memory>

namespace boost::asio {
class io_context;
} // namespace boost::asio

// The HTTP client for code that is made of handlers. It is for the loop's thread, and uses no
// proxy.

namespace roomhost {

class HttpClient;

/// PEM files. Each may be empty.
struct ClientTls {
  std::string ca_file;
  std::string certificate_file;
  std::string key_file;
};

struct HttpAnswer {
  HttpResponseHead head;
  /// Empty if it was streamed.
  std::string body;
};

/// None of these is called inside `Fetcher::start`, or after the fetch is dropped.
struct FetchSink {
  Handler<HttpAnswer> done;
  /// If this is set and says yes, the body goes to `on_piece` as it comes.
  std::function<bool(const HttpResponseHead&)> wants_stream;
  std::function<void(std::string_view)> on_piece;
  /// A longer body, unless it is streamed, fails the fetch.
  std::size_t most_body_bytes = std::size_t{1} << 30;
};

/// One request. Dropping it gives the request up.
class Fetch {
public:
  Fetch() = default;
  Fetch(Fetch&&) noexcept = default;
  Fetch& operator=(Fetch other) noexcept {
    job_.swap(other.job_);
    return *this;
  }
  ~Fetch();

  explicit operator bool() const { return job_ != nullptr; }

  /// Fails it with `timed_out` unless its answer is complete, or streams, within that time.
  void limit(Millis time);
  /// Reads no more of a stream until the result is called, which is safe at any later time.
  std::function<void()> pause();
  /// Whether the server may have acted on it.
  bool may_have_arrived() const;

private:
  friend class Fetcher;
  class Job;

  std::shared_ptr<Job> job_;
};

/// The kept-alive connections that fetches share.
class Fetcher {
public:
  Fetcher(boost::asio::io_context& loop, ClientTls tls);
  ~Fetcher();
  Fetcher(const Fetcher&) = delete;
  Fetcher& operator=(const Fetcher&) = delete;

  /// An error's detail is a clause with the server as its subject.
  [[nodiscard]] Fetch start(HttpRequest request, FetchSink sink);

private:
  boost::asio::io_context& loop_;
  std::shared_ptr<HttpClient> client_;
};

} // namespace roomhost
