#include <roomhost/agents/omp/chunks.hpp>
#include <roomhost/messages/base64.hpp>
#include <roomhost/messages/json/writer.hpp>

#include <catch2/catch.hpp>

#include <random>

using namespace roomhost;

namespace {

Json chunk_frame(std::int64_t index, std::int64_t count, std::int64_t length,
                 std::string_view data) {
  JsonObject chunk;
  chunk.add("type", "rpc_chunk").add("chunkId", "rpc-1").add("index", index).add("count", count);
  return chunk.add("byteLength", length).add("data", data).json();
}

std::vector<Json> split_into_chunks(std::string_view text, std::int64_t bytes) {
  const auto length = std::ssize(text);
  const auto count = (length + bytes - 1) / bytes;
  std::vector<Json> chunks;
  for (std::int64_t index = 0; index < count; ++index)
    chunks.push_back(
        chunk_frame(index, count, length, to_base64(text.substr(index * bytes, bytes))));
  return chunks;
}

std::string random_chunked_frame(std::mt19937& random) {
  const std::array<std::string_view, 5> pieces{"a", "é", "€", "😀", "\n"};
  std::string text;
  for (auto left = 20 + random() % 100; left > 0; --left)
    text += pieces.at(random() % pieces.size());
  return JsonObject{}.add("type", "event").add("text", text).take();
}

} // namespace

TEST_CASE("chunks of any size join into the frame that was split", "[omp]") {
  omp::ChunkJoiner joiner;
  for (unsigned seed = 0; seed < 200; ++seed) {
    CAPTURE(seed);
    std::mt19937 random{seed};
    const auto frame = random_chunked_frame(random);
    std::string joined;
    for (const auto& chunk : split_into_chunks(frame, 1 + static_cast<int>(random() % 40))) {
      const auto taken = joiner.take(chunk);
      REQUIRE(taken);
      joined += taken->text();
    }
    REQUIRE(joined == frame);
  }
}

TEST_CASE("a lost or repeated or interrupted chunk is an error and never a frame", "[omp]") {
  for (unsigned seed = 0; seed < 200; ++seed) {
    CAPTURE(seed);
    std::mt19937 random{seed};
    auto chunks = split_into_chunks(random_chunked_frame(random), 7);
    const auto at = chunks.begin() + static_cast<int>(1 + random() % (chunks.size() - 2));
    if (seed % 3 == 0)
      chunks.erase(at);
    else
      chunks.insert(at, seed % 3 == 1 ? Json{*at} : Json::trusted(R"({"type":"notice"})"));

    omp::ChunkJoiner joiner;
    Result<Json> taken;
    for (auto chunk = chunks.begin(); chunk != chunks.end() && taken && !taken->present(); ++chunk)
      taken = joiner.take(*chunk);
    REQUIRE_FALSE(taken);
    REQUIRE(joiner.take(chunk_frame(0, 1, 2, "e30="))->text() == "{}");
  }
}

TEST_CASE("a chunk that lies about its frame is refused at once", "[omp][P4]") {
  const auto [chunk, cause] = GENERATE(table<Json, std::string>({
      {chunk_frame(0, 2, 101, "e30="), "over 100 bytes"},
      {chunk_frame(0, 9, 1, "e30="), "not as long"},
      {chunk_frame(0, 9, -1, "e30="), "not as long"},
      {chunk_frame(0, 1, 3, "e30="), "not as long"},
      {chunk_frame(0, 0, 2, "e30="), "out of place"},
      {chunk_frame(0, 2, 9, ""), "base64"},
      {chunk_frame(0, 2, 9, "e3*="), "base64"},
      {chunk_frame(0, 1, 1, "ew=="), "cannot be read"},
  }));
  const auto taken = omp::ChunkJoiner{100}.take(chunk);
  REQUIRE_FALSE(taken);
  CHECK_THAT(taken.error().message(), Catch::StartsWith("agent_failed") && Catch::Contains(cause));
}
