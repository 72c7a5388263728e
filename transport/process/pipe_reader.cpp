#include <roomhost/transport/process/pipe_reader.hpp>

#include <roomhost/messages/limits.hpp>

#include <array>

#include <sys/ioctl.h>

namespace roomhost {

void PipeReader::open(Descriptor pipe) {
  pipe_.assign(pipe.get());
  pipe.release();
  read_more();
}

void PipeReader::close() {
  boost::system::error_code ignored;
  pipe_.close(ignored);
}

void PipeReader::read_more() {
  if (!pipe_.is_open() || std::exchange(waiting_, true))
    return;
  pipe_.async_wait(boost::asio::posix::descriptor_base::wait_read, lifetime_.while_alive([this] {
    waiting_ = false;
    read_once();
  }));
}

void PipeReader::drain() {
  int held = 0;
  if (!pipe_.is_open() || ioctl(pipe_.native_handle(), FIONREAD, &held) != 0)
    return;
  for (std::size_t left = held, size = 1; left > 0 && size > 0; left -= std::min(left, size))
    size = read_once();
}

std::size_t PipeReader::read_once() {
  if (!pipe_.is_open())
    return 0;
  std::array<char, 64 * kib> bytes;
  const auto size = read(pipe_.native_handle(), bytes.data(), bytes.size());
  if (size > 0) {
    consumer_({bytes.data(), static_cast<std::size_t>(size)});
    return size;
  }
  if (size < 0 && errno == EAGAIN) {
    read_more();
  } else {
    close();
    consumer_({});
  }
  return 0;
}

} // namespace roomhost
