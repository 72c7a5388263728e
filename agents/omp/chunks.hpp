#pragma once

#include <roomhost/messages/json/json.hpp>
#include <roomhost/messages/limits.hpp>

namespace roomhost::omp {

/// Joins the `rpc_chunk` frames into which OMP splits a frame that is too long for one line.
class ChunkJoiner {
public:
  /// The most that OMP sends.
  static constexpr std::size_t default_max_bytes = 64 * mib;

  explicit ChunkJoiner(std::size_t max_bytes = default_max_bytes,
                       std::size_t max_depth = Json::default_depth)
      : max_bytes_{max_bytes}, max_depth_{max_depth} {}

  /// Takes any frame. Gives it back if it is no chunk, the joined frame after its last chunk, and
  /// an absent one before that. Fails with `agent_failed`, and then starts afresh.
  Result<Json> take(const Json& frame);

private:
  struct Partial {
    std::string id;
    std::int64_t count = 0;
    std::int64_t length = 0;
    std::int64_t next = 0;
    std::string bytes;
  };

  Error fail(std::string_view what);

  std::size_t max_bytes_;
  std::size_t max_depth_;
  Partial partial_;
};

} // namespace roomhost::omp
