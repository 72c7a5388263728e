#include <roomhost/transport/http_server/outbox.hpp>

namespace roomhost::httpd {
namespace {

/// A socket may take megabytes at once, and every other client would wait for that copy.
constexpr std::size_t most_bytes_per_write = std::size_t{64} * 1024;

std::size_t parcel_size(const Outbox::Parcel& parcel) {
  return parcel.before.size() + size_of(parcel.content) + parcel.after.size();
}

} // namespace

std::size_t size_of(const Content& content) {
  return content.text.size() + content.shared.size() + content.suffix.size();
}

void Outbox::push(Parcel&& parcel) {
  bytes_ += parcel_size(parcel);
  parcels_.push_back(std::move(parcel));
}

std::span<const boost::asio::const_buffer> Outbox::front() {
  std::size_t count = 0;
  std::size_t skip = offset_;
  std::size_t left = most_bytes_per_write;
  for (const auto& [before, content, after, written] : parcels_) {
    const std::array<std::string_view, 5> parts{before, content.text, content.shared,
                                                content.suffix, after};
    for (const auto part : parts) {
      if (count == buffers_.size() || left == 0)
        return {buffers_.data(), count};
      if (skip < part.size()) {
        const auto piece = part.substr(skip, left);
        buffers_[count++] = {piece.data(), piece.size()};
        left -= piece.size();
      }
      skip -= std::min(skip, part.size());
    }
  }
  return {buffers_.data(), count};
}

std::vector<std::function<void()>> Outbox::consume(std::size_t bytes) {
  std::vector<std::function<void()>> handlers;
  bytes_ -= bytes;
  offset_ += bytes;
  while (!parcels_.empty() && offset_ >= parcel_size(parcels_.front())) {
    offset_ -= parcel_size(parcels_.front());
    if (parcels_.front().written)
      handlers.push_back(std::move(parcels_.front().written));
    parcels_.pop_front();
  }
  return handlers;
}

} // namespace roomhost::httpd
