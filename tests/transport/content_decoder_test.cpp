#include <roomhost/transport/http/content_decoder.hpp>

#include <roomhost/messages/limits.hpp>

#include <support/files.hpp>

#include <catch2/catch.hpp>

namespace roomhost::test {
namespace {

/// By the real program, which puts the file's name in the header.
std::string gzipped(const std::string& text) {
  const TempDir folder;
  const auto file = folder.write("body", text).string();
  REQUIRE(std::system(("gzip '" + file + "'").c_str()) == 0);
  return read_file(file + ".gz");
}

/// The body, or the error's detail, when the bytes come that many at a time.
std::string decoded(std::string_view coding, std::string_view bytes, std::size_t step) {
  const auto decoder = ContentDecoder::of(coding);
  std::string body;
  for (std::size_t at = 0; !decoder->ended(); at += step) {
    if (at < bytes.size())
      decoder->add(bytes.substr(at, step));
    else
      decoder->end();
    for (auto piece = decoder->next(); !piece || !piece->empty(); piece = decoder->next()) {
      if (!piece)
        return piece.error().detail;
      REQUIRE(piece->size() <= 32 * kib);
      body += *piece;
    }
  }
  const auto finished = decoder->finish();
  return finished ? body : finished.error().detail;
}

} // namespace

TEST_CASE("a compressed body is decoded in small pieces however it is split", "[P4]") {
  std::string text(200 * kib, 'x');
  for (int i = 0; i < 500; ++i)
    text += std::to_string(i * 7919);
  const auto bytes = gzipped(text);
  for (const std::size_t step : {std::size_t{1}, std::size_t{7}, bytes.size()}) {
    CHECK(decoded("gzip", bytes, step) == text);
    CHECK(decoded("X-Gzip", gzipped("one") + bytes + gzipped("two"), step) == "one" + text + "two");
  }
}

TEST_CASE("deflate with no header or trailer is decoded to its last byte") {
  std::string text;
  for (int i = 0; i < 40; ++i) {
    text += std::string(static_cast<std::size_t>(i % 9), 'a') + std::to_string(i * 7919);
    const auto bytes = gzipped(text);
    const auto start = bytes.find("body") + 5;
    CHECK(decoded("deflate", bytes.substr(start, bytes.size() - start - 8), 5) == text);
  }
}

TEST_CASE("a compressed body that is cut short or broken is an error") {
  const std::string invalid = "answered with a body that is not valid gzip";
  const auto bytes = gzipped("some text that is long enough");
  CHECK(decoded("gzip", bytes.substr(0, 5), 1) == invalid);
  CHECK(decoded("gzip", bytes.substr(0, bytes.size() - 14), 1) == invalid);
  CHECK(decoded("gzip", bytes.substr(0, 15) + "\xFF\xFF\xFF", 1) == invalid);
  CHECK(decoded("gzip", bytes.substr(0, 10) + std::string(mib, 'x'), kib) == invalid);
}

TEST_CASE("a body that only claims to be compressed is read as it is") {
  for (const auto* coding : {"gzip", "deflate", "br"})
    CHECK(decoded(coding, R"({"id":1})", 3) == R"({"id":1})");
  CHECK(ContentDecoder::of("utf-8") == nullptr);
}

} // namespace roomhost::test
