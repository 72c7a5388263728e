#include <roomhost/messages/elicitation.hpp>

#include <roomhost/messages/json/writer.hpp>
#include <roomhost/messages/text.hpp>

#include <algorithm>
#include <cmath>

namespace roomhost {
namespace {

/// The answer that consents to a URL.
constexpr std::string_view consent = "accept";

bool has_schema_type(JsonView value, JsonView type) {
  if (type.equals("string"))
    return value.is_string();
  if (type.equals("boolean"))
    return value.is_true() || value.is_false();
  if (type.equals("array"))
    return value.is_array();
  const auto number = value.number();
  if (type.equals("integer"))
    return number && std::trunc(*number) == *number;
  return number || !type.equals("number");
}

/// The shape only. What else the schema says is for the server to judge.
Result<void> check_form(JsonView schema, const std::string& answer) {
  const auto form = Json::parse(answer);
  if (!form || !form->is_object())
    return Error{Errc::invalid_request, "the answer must be a JSON object that fits the schema"};
  std::map<std::string, JsonView> given;
  for (const auto& [key, value] : form->members())
    given.emplace(key.string(), value);
  for (const auto& field : schema["required"].elements())
    if (!given.contains(field.string()))
      return Error{Errc::invalid_request, "the answer lacks " + in_quotes(field.string())};
  for (const auto& [key, property] : schema["properties"].members()) {
    const auto field = given.find(key.string());
    if (field != given.end() && !has_schema_type(field->second, property["type"]))
      return Error{Errc::invalid_request,
                   in_quotes(field->first) + " must be of type " + property["type"].string()};
  }
  return {};
}

} // namespace

Json elicitation_capability() {
  return Json::trusted(R"({"elicitation":{"form":{},"url":{}}})");
}

Question question_of(const InputRequest& request) {
  Question question{.title = request.params["message"].string(), .server = request.server};
  if (request.params["mode"].equals("url")) {
    question.url = request.params["url"].string();
    question.options = {std::string{consent}};
  } else {
    const auto schema = request.params["requestedSchema"];
    question.schema = schema.is_object() ? schema.text() : R"({"type":"object"})";
  }
  return question;
}

Result<void> check_answer(const Question& question, const Answer& answer) {
  if (!answer)
    return {};
  if (!question.schema.empty())
    return check_form(JsonView{question.schema}, *answer);
  const auto& options = question.options;
  if (!options.empty() && std::find(options.begin(), options.end(), *answer) == options.end())
    return Error{Errc::invalid_request, "the answer must be one of the options"};
  return {};
}

Json elicitation_result(const Answer& answer) {
  JsonObject result;
  result.add("action", answer ? "accept" : "cancel");
  if (answer && *answer != consent)
    result.add("content", *Json::parse(*answer));
  return result.json();
}

} // namespace roomhost
