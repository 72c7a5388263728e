#include "invariant.hpp"

#include <roomhost/agents/omp/chunks.hpp>
#include <roomhost/messages/base64.hpp>
#include <roomhost/messages/json/writer.hpp>

#include <fuzzer/FuzzedDataProvider.h>

namespace roomhost::fuzz {
namespace {

constexpr std::size_t frame_limit = 256;

Json chunk(std::string_view id, std::int64_t index, std::int64_t count, std::int64_t length,
           std::string_view data) {
  return JsonObject{}
      .add("type", "rpc_chunk")
      .add("chunkId", id)
      .add("index", index)
      .add("count", count)
      .add("byteLength", length)
      .add("data", data)
      .json();
}

/// Chunks that claim anything.
void feed_nonsense(omp::ChunkJoiner& joiner, FuzzedDataProvider& choices) {
  while (choices.ConsumeBool()) {
    const auto id = choices.ConsumeRandomLengthString(1);
    const auto index = choices.ConsumeIntegralInRange(-1, 3);
    const auto count = choices.ConsumeIntegralInRange(-1, 3);
    const auto length = choices.ConsumeBool() ? choices.ConsumeIntegral<std::int64_t>()
                                              : choices.ConsumeIntegralInRange(-1, 20);
    const auto data = choices.ConsumeRandomLengthString();
    const auto taken = joiner.take(
        chunk(id, index, count, length, choices.ConsumeBool() ? data : to_base64(data)));
    if (!taken)
      invariant(taken.error().code == Errc::agent_failed, "a bad chunk is the agent's failure");
    else if (taken->present())
      invariant(index + 1 == count && std::cmp_less_equal(taken->text().size(), length) &&
                    std::cmp_less_equal(length, frame_limit) &&
                    Json::parse(std::string{taken->text()}),
                "only a last chunk gives a frame, which is valid and within its length");
  }
}

void feed_frame(omp::ChunkJoiner& joiner, const std::string& frame, std::int64_t piece) {
  const auto length = std::ssize(frame);
  const auto count = (length + piece - 1) / piece;
  Result<Json> taken;
  for (std::int64_t index = 0; index < count && taken; ++index) {
    invariant(!taken->present(), "nothing comes before the last chunk");
    taken = joiner.take(
        chunk("c", index, count, length, to_base64(frame.substr(index * piece, piece))));
  }
  invariant(frame.size() > frame_limit ? !taken : taken && taken->text() == frame,
            "a frame is joined exactly, or refused when it is over the limit");
}

} // namespace

void try_input(const std::string& input) {
  FuzzedDataProvider choices{reinterpret_cast<const std::uint8_t*>(input.data()), input.size()};
  omp::ChunkJoiner joiner{frame_limit};
  feed_nonsense(joiner, choices);

  const auto plain = Json::trusted(R"({"type":"ready"})");
  invariant(joiner.take(plain) || joiner.take(plain), "it starts afresh after a failure");
  const auto piece = choices.ConsumeIntegralInRange(1, 100);
  feed_frame(joiner, JsonObject{}.add("text", choices.ConsumeRemainingBytesAsString()).take(),
             piece);
}

} // namespace roomhost::fuzz
