#include <roomhost/agents/omp/chunks.hpp>

#include <roomhost/messages/base64.hpp>

#include <fmt/core.h>

#include <utility>

namespace roomhost::omp {

Result<Json> ChunkJoiner::take(const Json& frame) {
  if (!frame["type"].equals("rpc_chunk"))
    return partial_.next == 0 ? Result<Json>{frame} : fail("was cut short by another frame");

  const auto id = frame["chunkId"].string();
  const auto count = frame["count"].integer().value_or(0);
  const auto length = frame["byteLength"].integer().value_or(0);
  if (partial_.next == 0)
    partial_ = {id, count, length};
  if (std::cmp_greater(length, max_bytes_))
    return fail(fmt::format("is over {} bytes", max_bytes_));
  if (id != partial_.id || count != partial_.count || length != partial_.length ||
      frame["index"].integer() != partial_.next || partial_.next >= count)
    return fail("has a chunk out of place");
  const auto piece = from_base64(frame["data"].string());
  if (!piece || piece->empty())
    return fail("has a chunk that is not base64");
  partial_.bytes += *piece;

  const bool last = ++partial_.next == count;
  if (last ? std::cmp_not_equal(partial_.bytes.size(), length)
           : std::cmp_greater(partial_.bytes.size(), length))
    return fail("is not as long as it said");
  if (!last)
    return Json{};
  auto whole = Json::parse(std::exchange(partial_, {}).bytes, max_depth_);
  return whole ? whole : fail(fmt::format("cannot be read: {}", whole.error().detail));
}

Error ChunkJoiner::fail(std::string_view what) {
  partial_ = {};
  return {Errc::agent_failed, fmt::format("the agent sent a frame in chunks that {}", what)};
}

} // namespace roomhost::omp
