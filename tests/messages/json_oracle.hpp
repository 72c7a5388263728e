#pragma once

#include <roomhost/messages/json/json.hpp>

#include <boost/json/parse.hpp>

#include <algorithm>
#include <set>

namespace roomhost::test {

/// Whether a view reads as Boost.JSON read the same text.
inline bool reads_as(JsonView view, const boost::json::value& expected) {
  if (const auto* text = expected.if_string())
    return view.is_string() && view.string() == std::string_view{*text} && view.equals(*text);
  if (const auto* array = expected.if_array()) {
    const auto elements = view.elements();
    return view.is_array() &&
           std::equal(elements.begin(), elements.end(), array->begin(), array->end(), reads_as);
  }
  if (const auto* object = expected.if_object()) {
    const auto members = view.members();
    std::set<std::string> keys;
    // Of a repeated key, Boost keeps the last and a lookup finds the first.
    for (auto member = members.rbegin(); member != members.rend(); ++member) {
      const auto key = member->key.string();
      const auto* value = object->if_contains(key);
      if (!value || !view[key].present() || view[key].text().data() > member->value.text().data() ||
          (keys.insert(key).second && !reads_as(member->value, *value)))
        return false;
    }
    return view.is_object() && keys.size() == object->size();
  }
  if (expected.is_int64())
    return view.integer() == expected.get_int64();
  if (expected.is_number())
    return view.text().find_first_not_of("+-.0123456789eE") == std::string_view::npos;
  return view.text() == (expected.is_null() ? "null" : expected.get_bool() ? "true" : "false");
}

/// Whether `Json::parse` agrees with Boost.JSON, apart from where it means to take more: halves of
/// surrogate pairs, and exponents of any size.
inline bool agrees_with_boost(const std::string& text, std::size_t max_depth) {
  boost::json::parse_options options;
  options.max_depth = max_depth;
  boost::json::error_code refusal;
  const auto expected = boost::json::parse(text, refusal, {}, options);
  if (refusal == boost::json::error::illegal_leading_surrogate ||
      refusal == boost::json::error::illegal_trailing_surrogate ||
      refusal == boost::json::error::exponent_overflow)
    return true;
  const auto parsed = Json::parse(text, max_depth);
  if (!refusal)
    return parsed && reads_as(*parsed, expected);
  // Boost calls a first half with no escape after it a syntax error.
  return !parsed || text.find("\\ud") != std::string::npos ||
         text.find("\\uD") != std::string::npos;
}

} // namespace roomhost::test
