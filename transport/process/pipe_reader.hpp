#pragma once

#include <roomhost/transport/descriptor.hpp>
#include <roomhost/transport/process/lifetime.hpp>

#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>

#include <functional>
#include <string_view>

namespace roomhost {

/// Reads a child's pipe on the loop. It holds no buffer while it waits.
class PipeReader {
public:
  /// Takes what was read, which is empty at the end of the file.
  using Consumer = std::function<void(std::string_view)>;

  PipeReader(boost::asio::io_context& loop, Consumer consumer)
      : pipe_{loop}, consumer_{std::move(consumer)} {}

  void open(Descriptor pipe);
  void close();

  /// Reads once more when there is something to read, and then waits to be asked again. So a flood
  /// takes turns with everything else, and a consumer that has had enough stops the writer.
  void read_more();

  /// Reads at once all that the pipe holds now, and no more than that.
  void drain();

private:
  std::size_t read_once();

  boost::asio::posix::stream_descriptor pipe_;
  Consumer consumer_;
  bool waiting_ = false;
  Lifetime lifetime_;
};

} // namespace roomhost
