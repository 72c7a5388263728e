#include <roomhost/storage/etcd/layout.hpp>

#include <roomhost/messages/to_json.hpp>

#include <fmt/core.h>

#include <limits>

namespace roomhost::etcd::layout {
namespace {

constexpr auto highest_turn = std::numeric_limits<std::uint64_t>::max();

/// A value is a line of JSON, and then a payload as it is.
struct Parts {
  explicit Parts(const std::string& value) {
    const auto end = value.find('\n');
    if (auto parsed = Json::parse(value.substr(0, end)))
      facts = std::move(*parsed);
    if (end != std::string::npos)
      payload = value.substr(end + 1);
  }

  Json facts;
  std::string payload;
};

std::string_view last_name(std::string_view key) {
  return key.substr(key.rfind('/') + 1);
}

} // namespace

std::string usage_total(const RoomId& room) {
  return usage + usage_rows::total_key(room);
}

std::string history(const RoomId& room) {
  return fmt::format("/roomhost/v1/history/{}/", room.value);
}

std::string last_turn(const RoomId& room) {
  return history(room) + "last";
}

std::string turns(const RoomId& room) {
  return history(room) + "turns/";
}

std::string turn(const RoomId& room, TurnId turn) {
  return fmt::format("{}{:020}", turns(room), highest_turn - turn.value);
}

std::string turn_with_key(const RoomId& room, std::string_view key) {
  return fmt::format("{}keys/{}", history(room), key);
}

std::string encode(const Member& member) {
  JsonObject facts;
  facts.add("url", member.url).add("key", member.key);
  return facts.add("capacity", member.capacity).add("leaving", member.leaving).take();
}

std::string encode(const StoredRoom& room) {
  JsonObject facts;
  facts.add("base", room.spec.base).add("tokenHash", room.token_hash);
  if (room.last_error)
    facts.add("lastError", to_json(*room.last_error));
  return facts.add("generation", room.generation).take() + '\n' + room.spec.body;
}

std::string encode(const StoredTurn& turn) {
  JsonObject facts;
  facts.add("key", turn.idempotency.key).add("request", turn.idempotency.request);
  return facts.take().append("\n").append(turn.outcome.text());
}

Member member_in(const Entry& entry) {
  const auto facts = Parts{entry.value}.facts;
  return {entry.lease, facts["url"].string(), facts["key"].string(),
          std::max<std::size_t>(read_number(facts["capacity"]), 1), facts["leaving"].is_true()};
}

StoredRoom room_in(const Entry& entry) {
  Parts parts{entry.value};
  StoredRoom room{RoomId{std::string{last_name(entry.key)}},
                  StoredSpec{std::move(parts.payload), parts.facts["base"].string()},
                  parts.facts["tokenHash"].string(),
                  Generation{read_number(parts.facts["generation"])}};
  const auto error = parts.facts["lastError"];
  if (const auto code = errc_named(error["code"].string()))
    room.last_error = Error{*code, error["detail"].string(), error["retryable"].is_true()};
  return room;
}

StoredTurn turn_in(const Entry& entry) {
  Parts parts{entry.value};
  auto outcome = Json::parse(std::move(parts.payload));
  return {TurnId{highest_turn - read_number(JsonView{last_name(entry.key)})},
          outcome ? std::move(*outcome) : Json{},
          Idempotency{parts.facts["key"].string(), parts.facts["request"].string()}};
}

TurnId number_in(const Entry& entry) {
  return TurnId{read_number(JsonView{entry.value})};
}

} // namespace roomhost::etcd::layout
