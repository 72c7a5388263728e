#include <roomhost/actors/mcp_server/rounds.hpp>

#include <roomhost/messages/json/edit.hpp>
#include <roomhost/messages/random.hpp>

#include <algorithm>

namespace roomhost::rounds {
namespace {

// A server's state passes unchanged, unless it looks like ours: that server may be a room too.
constexpr std::string_view own_state = R"("roomhost:)";
constexpr std::string_view parked_state = R"("roomhost:parked)";
constexpr std::string_view wrapped_state = R"("roomhost:server:)";

/// Below this, values compare as text, so that no byte is read more than this many times.
constexpr std::size_t deepest_reordering = 16;

JsonObject input_request(std::string_view method, JsonView params) {
  JsonObject request;
  request.add("method", method).add("params", without(params, "elicitationId"));
  return request;
}

ClientReply round_of(JsonView id, JsonObject result) {
  return mcp_answer::modern_result(id, std::move(result), {}, "input_required");
}

/// A legacy server refuses a call until the user has visited some pages. The retry is a new call.
ClientReply visits_required(JsonView id, JsonView capabilities, JsonView error) {
  using mcp_answer::Code;
  const auto visits = error["data"]["elicitations"].elements();
  if (visits.empty())
    return mcp_answer::refusal(id, Code::internal_error, error["message"].string());
  if (!capabilities["elicitation"]["url"].is_object())
    return mcp_answer::modern_refusal(
        id, Code::capability_missing, error["message"].string(),
        JsonView{R"({"requiredCapabilities":{"elicitation":{"url":{}}}})"});
  JsonObject requests;
  for (std::size_t i = 0; i < visits.size(); ++i)
    requests.add("visit-" + std::to_string(i + 1), input_request("elicitation/create", visits[i]));
  return round_of(id, std::move(JsonObject{}.add("inputRequests", requests)));
}

std::vector<JsonMember> members_by_key(JsonView object) {
  auto members = object.members();
  std::stable_sort(members.begin(), members.end(), [](const auto& one, const auto& other) {
    return one.key.text() < other.key.text();
  });
  return members;
}

bool same_value_at(std::size_t depth, JsonView one, JsonView other) {
  if (one.text() == other.text())
    return true;
  if (depth == deepest_reordering)
    return false;
  if (one.is_object() && other.is_object())
    return std::ranges::equal(members_by_key(one), members_by_key(other),
                              [depth](const JsonMember& a, const JsonMember& b) {
                                return a.key.text() == b.key.text() &&
                                       same_value_at(depth + 1, a.value, b.value);
                              });
  return one.is_array() && other.is_array() &&
         std::ranges::equal(one.elements(), other.elements(), [depth](JsonView a, JsonView b) {
           return same_value_at(depth + 1, a, b);
         });
}

} // namespace

std::string new_parked_state() {
  return new_token(parked_state.substr(1));
}

bool is_parked_state(JsonView state) {
  return state.text().starts_with(parked_state);
}

Json servers_state(const Json& state) {
  if (!state.text().starts_with(wrapped_state))
    return state;
  return Json::trusted(std::string{'"'}.append(state.text().substr(wrapped_state.size())));
}

ClientReply input_required(JsonView id, const std::map<std::string, InputRequest>& inputs,
                           std::string_view state) {
  JsonObject requests;
  for (const auto& [key, input] : inputs)
    requests.add(key, input_request(input.method, input.params));
  JsonObject result;
  result.add("inputRequests", requests).add("requestState", state);
  return round_of(id, std::move(result));
}

ClientReply outcome(const mcp_answer::Asked& asked, JsonView capabilities,
                    Result<ToolResult> done) {
  if (!done) {
    const JsonView error{done.error().upstream};
    if (mcp_answer::has_code(error, mcp_answer::Code::url_elicitation_required))
      return visits_required(JsonView{asked.id}, capabilities, error);
  } else if (const auto state = done->result["requestState"]; state.text().starts_with(own_state)) {
    const auto wrapped = std::string{wrapped_state}.append(state.text().substr(1));
    done->result =
        without(done->result, "requestState").add("requestState", JsonView{wrapped}).json();
  }
  return mcp_answer::outcome(asked, std::move(done));
}

bool same_value(JsonView one, JsonView other) {
  return same_value_at(0, one, other);
}

} // namespace roomhost::rounds
