#include "sse_oracle.hpp"

#include <roomhost/messages/limits.hpp>

#include <catch2/catch.hpp>

#include <random>

namespace roomhost::test {
namespace {

using SseEvents = decltype(SseReading::events);

SseReading read_sse_whole(std::string_view stream) {
  return read_sse_in_pieces(stream, [&] { return stream.size(); });
}

} // namespace

TEST_CASE("SSE lines end in any of three ways and data lines join") {
  CHECK(read_sse_whole("data: a\ndata:b\r\ndata:  c\rdata\r\r").events ==
        SseEvents{{"message", "a\nb\n c\n"}});
}

TEST_CASE("an SSE event has its own type wherever that stands") {
  CHECK(read_sse_whole("data: /m\nevent: endpoint\n\nevent: lost\n\ndata: a:b\n\n").events ==
        SseEvents{{"endpoint", "/m"}, {"message", "a:b"}});
}

TEST_CASE("SSE comments and unknown fields and a first byte-order mark say nothing") {
  const std::string mark = "\xEF\xBB\xBF";
  CHECK(
      read_sse_whole(mark + "data: a\n: data\nData: b\ndatax: c\n" + mark + "data: d\n\n").events ==
      SseEvents{{"message", "a"}});
}

TEST_CASE("a priming event keeps its id and retry") {
  CHECK(read_sse_whole("id: 7\nretry: 500\ndata:\n\nretry: 1x\nretry: -1\nretry:\n\n") ==
        SseReading{{{"message", ""}}, "7", Millis{500}});
}

TEST_CASE("an unfinished SSE event counts for nothing") {
  CHECK(read_sse_whole("id: 1\n\nid: 2\ndata: a\n") == SseReading{{}, "1"});
}

TEST_CASE("an id that cannot be kept whole is not one to resume from") {
  const std::string longest(SseParser::longest_value, 'x');
  CHECK(read_sse_whole("id: 1\n\nid: " + longest + "\n\n").last_event_id == longest);
  CHECK(read_sse_whole("id: 1\n\nid: x" + longest + "\n\n").last_event_id.empty());
}

TEST_CASE("the data of an endless SSE line is handed on as it comes", "[fault12][P4]") {
  struct Counter final : SseConsumer {
    void on_data(std::string_view piece) override { bytes += piece.size(); }
    void on_event(std::string_view) override { FAIL("the event has not ended"); }
    std::size_t bytes = 0;
  } counter;
  SseParser parser;
  parser.feed("data: ", counter);
  const std::string piece(64 * kib, 'x');
  for (std::size_t pieces = 1; pieces <= 16; ++pieces) {
    parser.feed(piece, counter);
    REQUIRE(counter.bytes == pieces * piece.size());
  }
}

TEST_CASE("an SSE stream reads as the standard says however it is split") {
  const std::vector<std::string> parts{
      "data", "data:", "data: ", "event:", "id:",          "retry:",
      ":",    " ",     "\n",     "\n",     "\n\n",         "\r",
      "\r\n", "7",     "x",      {'\0'},   "\xEF\xBB\xBF", std::string(1020, '0')};
  std::mt19937 random{11};
  std::size_t events = 0;
  for (int round = 0; round < 3000; ++round) {
    std::string stream;
    for (auto count = random() % 40; count > 0; --count)
      stream += parts[random() % parts.size()];
    const auto longest = round % 2 == 0 ? 4 : stream.size() + 1;
    const auto reading = read_sse_in_pieces(stream, [&] { return random() % (longest + 1); });
    INFO(stream);
    REQUIRE(reading == read_sse_plainly(stream));
    events += reading.events.size();
  }
  CHECK(events > 500);
}

} // namespace roomhost::test
