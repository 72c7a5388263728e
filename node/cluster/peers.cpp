#include <roomhost/node/cluster/peers.hpp>

namespace roomhost::cluster {

Fetch Peers::ask(const etcd::Member& member, HttpRequest request, FetchSink sink) {
  // A URL that cannot be read leaves no host, which cannot be reached.
  if (auto url = HttpUrl::parse(member.url)) {
    url->target = std::move(request.url.target);
    request.url = std::move(*url);
  }
  request.headers[peer_header] = member.key;
  return fetcher_.start(std::move(request), std::move(sink));
}

std::string WholeFrames::add(std::string_view piece) {
  const auto searched = rest_.empty() ? 0 : rest_.size() - 1;
  const auto gap = std::string_view{rest_.append(piece)}.substr(searched).rfind("\n\n");
  if (gap == std::string_view::npos)
    return {};
  const auto end = searched + gap + 2;
  auto frames = std::exchange(rest_, rest_.substr(end));
  frames.resize(end);
  return frames;
}

} // namespace roomhost::cluster
