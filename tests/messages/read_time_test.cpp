#include <roomhost/messages/read_time.hpp>
#include <roomhost/messages/to_json.hpp>

#include <catch2/catch.hpp>

using namespace roomhost;

TEST_CASE("a time is read as RFC 3339 spells it, or as a date") {
  // The first four are the examples of its section 5.8.
  for (const auto& [text, utc] : std::initializer_list<std::pair<const char*, const char*>>{
           {"1985-04-12T23:20:50.52Z", "1985-04-12T23:20:50.520Z"},
           {"1996-12-19T16:39:57-08:00", "1996-12-20T00:39:57.000Z"},
           {"1990-12-31T15:59:60-08:00", "1991-01-01T00:00:00.000Z"},
           {"1937-01-01T12:00:27.87+00:20", "1970-01-01T00:00:00.000Z"},
           {"2024-02-29t05:30:00.123456789z", "2024-02-29T05:30:00.123Z"},
           {"2024-02-29T05:30:00+05:30", "2024-02-29T00:00:00.000Z"},
           {"2024-02-29", "2024-02-29T00:00:00.000Z"},
           {"9999-12-31", "2200-01-01T00:00:00.000Z"}})
    CHECK(rfc3339(read_time(text).value()) == utc);
  for (const auto* text :
       {"", "today", "1700000000", "2023-02-29", "2024-13-01", "2024-1-1", "2024-01-01T",
        "2024-01-01T10:00Z", "2024-01-01T10:00:00", "2024-01-01T24:00:00Z", "2024-01-01T10:00:61Z",
        "2024-01-01T10:00:00.Z", "2024-01-01T10:00:00.5", "2024-01-01T10:00:00+0100",
        "2024-01-01T10:00:00 01:00", "2024-01-01T10:00:00Zx"}) {
    INFO(text);
    CHECK_FALSE(read_time(text));
  }
}
