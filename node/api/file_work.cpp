#include <roomhost/node/api/file_work.hpp>

namespace roomhost::serve {
namespace {

struct Download : std::enable_shared_from_this<Download> {
  Download(const Request& request, ByteSource source)
      : node{request.node}, room{request.room}, http{request.http}, source{std::move(source)} {}

  void send_next() {
    if (http->over())
      return;
    const auto self = shared_from_this();
    node.file_pool->run([self] { return self->source(); },
                        [self](Result<std::string> piece) {
                          self->http->attempt([&] { self->send(std::move(piece)); });
                        });
  }

  void send(Result<std::string> piece) {
    if (!piece) {
      node.log.note(LogLevel::warn, "a download was cut off: " + piece.error().detail, room);
      http->interrupt_stream();
    } else if (piece->empty()) {
      http->end_stream();
    } else {
      http->write({std::move(*piece)}, [self = shared_from_this()] { self->send_next(); });
    }
  }

  Services& node;
  RoomId room;
  httpd::ExchangePtr http;
  ByteSource source;
};

struct Receiving : std::enable_shared_from_this<Receiving> {
  Receiving(std::shared_ptr<BlockingPool> pool, httpd::ExchangePtr http,
            std::shared_ptr<Upload> upload, std::function<void(std::shared_ptr<Upload>)> received)
      : pool{std::move(pool)}, http{std::move(http)}, upload{std::move(upload)}, received{std::move(
                                                                                     received)} {}

  /// Freeing a large file takes a while.
  ~Receiving() {
    if (upload)
      http->attempt([this] {
        pool->run(
            [spent = std::move(upload)]() mutable {
              spent.reset();
              return std::monostate{};
            },
            [](std::monostate) {});
      });
  }

  void read_next() {
    http->read_piece(
        [self = shared_from_this()](std::string piece) { self->store(std::move(piece)); });
  }

  void store(std::string piece) {
    if (piece.empty())
      return received(std::move(upload));
    const auto self = shared_from_this();
    pool->run([self, piece = std::move(piece)] { return self->upload->append(piece); },
              [self](const Result<void>& stored) {
                self->http->attempt(
                    [&] { stored ? self->read_next() : self->http->refuse(stored.error()); });
              });
  }

  std::shared_ptr<BlockingPool> pool;
  httpd::ExchangePtr http;
  std::shared_ptr<Upload> upload;
  std::function<void(std::shared_ptr<Upload>)> received;
};

} // namespace

void send_bytes(const Request& request, ByteSource source) {
  std::make_shared<Download>(request, std::move(source))->send_next();
}

void receive_bytes(std::shared_ptr<BlockingPool> pool, httpd::ExchangePtr http,
                   std::shared_ptr<Upload> upload,
                   std::function<void(std::shared_ptr<Upload>)> received) {
  std::make_shared<Receiving>(std::move(pool), std::move(http), std::move(upload),
                              std::move(received))
      ->read_next();
}

} // namespace roomhost::serve
