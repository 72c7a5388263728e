#pragma once

#include <roomhost/messages/error.hpp>
#include <roomhost/messages/tracer.hpp>

#include <functional>
#include <memory>
#include <new>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace roomhost::httpd {

/// Bytes to send, in this order. `shared` is sent from where it lies.
struct Content {
  std::string text;
  std::string_view shared;
  std::string_view suffix;
  /// Kept until all is written: it may own `shared`.
  std::shared_ptr<const void> keep;
};

/// Names and values, as they came.
using HeaderList = std::vector<std::pair<std::string_view, std::string_view>>;

/// How far a request had come when it failed.
enum class Reached { nothing, its_work };

/// One request and its response. Use it on the server's loop only. Once the response is complete or
/// the client is gone, all that would send does nothing.
class Exchange {
public:
  virtual ~Exchange() = default;

  // -- The request --------------------------------------------------------------------------------

  virtual std::string_view method() const = 0;
  /// A path and a query, with what a URL may not hold percent-encoded.
  virtual std::string_view target() const = 0;
  /// Empty if there is none. The authority of an absolute target is the `Host`.
  virtual std::string_view header(std::string_view name) const = 0;
  virtual HeaderList headers() const = 0;
  /// HTTP/1.0 may name no host.
  virtual bool needs_host() const = 0;
  bool only_reads() const { return method() == "GET" || method() == "HEAD"; }

  /// Counts the connection, until its next request, and the body against that party's shares. Past
  /// its share of connections, this refuses the request and returns false.
  virtual bool charge_to(std::string_view credential, std::string_view subject) = 0;

  /// No body is read, or asked for with `100 Continue`, before this. `done` may be called at once;
  /// it is never called for a body that is too large, too slow or cut off.
  virtual void read_body(std::function<void(std::string)> done) = 0;

  /// In place of that, for an upload: the body's next piece, which is empty after the last. Each
  /// has the time that a whole body would have.
  virtual void read_piece(std::function<void(std::string)> done) = 0;

  // -- The response -------------------------------------------------------------------------------

  /// `value` holds no line break.
  virtual void add_header(std::string_view name, std::string_view value) = 0;
  virtual void respond(unsigned status, std::string_view content_type, Content body) = 0;

  /// Starts a response of server-sent events, which gets a comment whenever it has been quiet.
  /// For a HEAD, the response is then complete.
  virtual void open_stream() = 0;
  /// Starts a stream of plain bytes. Anything but `end_stream` leaves it visibly incomplete.
  virtual void open_download(unsigned status, std::string_view content_type,
                             std::optional<std::size_t> length) = 0;
  /// `written`, if set, is called once this has left, unless the client goes first.
  virtual void write(Content events, std::function<void()> written = nullptr) = 0;
  virtual void end_stream() = 0;
  virtual bool streaming() const = 0;
  /// Ends the open stream for an error.
  virtual void interrupt_stream() = 0;
  /// The bytes that wait for the client to read.
  virtual std::size_t backlog() const = 0;

  // -- Its life -----------------------------------------------------------------------------------

  /// Whether the response is complete or the client is gone.
  virtual bool over() const = 0;
  /// Sets what is called, later and on the loop, if the client goes before the response is
  /// complete.
  virtual void on_gone(std::function<void()> gone) = 0;
  /// Refuses the request, and then acts as if the client had gone.
  virtual void cut_off(const Error& error) = 0;
  /// Keeps something alive until the exchange is over.
  virtual void hold(std::shared_ptr<const void> companion) = 0;
  /// Names the request for the server's observer.
  virtual void set_label(std::size_t label) = 0;
  /// Empty unless the server traces. The exchange ends it.
  virtual const OpenSpan& span() const = 0;

  /// Answers with JSON.
  void respond_json(unsigned status, std::string json);
  /// Answers with `application/problem+json`, or ends the stream if one is open. Zero: the status
  /// that goes with the error's code.
  void refuse(const Error& error, unsigned status = 0);

  /// Runs a step of the request. If that gets no memory, the request is cut off with 503.
  template <class Step>
  void attempt(const Step& step, Reached reached = Reached::its_work) {
    try {
      step();
    } catch (const std::bad_alloc&) {
      fail_for_memory(reached);
    }
  }

private:
  void fail_for_memory(Reached reached);
};

using ExchangePtr = std::shared_ptr<Exchange>;

/// An exchange as the server hands it out, which can also pass on another server's response.
class DirectExchange : public Exchange {
public:
  /// Starts a stream to which nothing is added, however long it is quiet.
  virtual void open_body(unsigned status, std::string_view content_type) = 0;
  /// Closes an open stream after what was written, so that the client sees that it is incomplete.
  virtual void break_off() = 0;
};

} // namespace roomhost::httpd
