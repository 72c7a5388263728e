#include "../messages/json_oracle.hpp"
#include "invariant.hpp"

#include <roomhost/messages/json/id_scanner.hpp>
#include <roomhost/messages/json/validator.hpp>
#include <roomhost/messages/json/writer.hpp>
#include <roomhost/messages/mcp/client_wire.hpp>

namespace roomhost::fuzz {
namespace {

constexpr std::size_t depth_limit = 16;

RequestId scanned_id(std::string_view text, std::size_t piece) {
  IdScanner scanner;
  for (std::size_t at = 0; at < text.size(); at += piece)
    scanner.scan(text.substr(at, piece));
  return scanner.answers();
}

bool valid_byte_by_byte(std::string_view text) {
  JsonValidator validator{depth_limit};
  std::string arrived;
  for (const char byte : text)
    validator.advance(arrived += byte);
  return bool{validator.finish(arrived)};
}

/// The scanner knows a key only in its plain spelling, and JSON gives no meaning to a repeated one.
bool has_plain_keys(JsonView object) {
  std::set<std::string_view> keys;
  const auto members = object.members();
  return std::all_of(members.begin(), members.end(), [&](const JsonMember& member) {
    return member.key.text().find('\\') == std::string_view::npos &&
           keys.insert(member.key.text()).second;
  });
}

void check_valid(const Json& json, RequestId scanned) {
  invariant(json.text().find_first_of("\r\n") == std::string_view::npos, "JSON is on one line");
  JsonObject copy;
  for (const auto& member : json.members()) {
    const auto part = Json::parse(std::string{member.value.text()}, depth_limit);
    invariant(part && part->text() == member.value.text(), "a member is exactly one value");
    invariant(json[member.key.string()].present(), "a member is found by its key");
    copy.add(member);
  }
  invariant(bool{Json::parse(copy.take(), depth_limit)}, "copied members make valid JSON");

  const auto id = json["method"].present() ? RequestId{} : mcp::own_request(json["id"]);
  invariant(!has_plain_keys(json) || scanned == id, "the scanner finds the id that a view finds");
}

} // namespace

void try_input(const std::string& input) {
  invariant(test::agrees_with_boost(input, depth_limit), "it is read as Boost.JSON reads it");

  const auto scanned = scanned_id(input, input.size());
  invariant(scanned == scanned_id(input, 1), "the scanned id does not depend on the split");
  const auto json = Json::parse(input, depth_limit);
  invariant(bool{json} == valid_byte_by_byte(input), "the verdict does not depend on the split");
  if (json)
    check_valid(*json, scanned);

  invariant(bool{Json::parse(JsonArray{}.add(input).take())}, "any bytes are written validly");
}

} // namespace roomhost::fuzz
