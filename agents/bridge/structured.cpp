#include <roomhost/agents/bridge/structured.hpp>

#include <boost/json/parse.hpp>

#include <algorithm>

namespace roomhost {
namespace {

std::optional<boost::json::value> json_tree(std::string_view text) {
  boost::json::parse_options options;
  options.max_depth = Json::default_depth;
  boost::json::error_code error;
  auto tree = boost::json::parse(text, error, {}, options);
  return error ? std::nullopt : std::optional{std::move(tree)};
}

/// An object or array may have words, or a code fence, around it.
bool text_holds(std::string_view text, const boost::json::value& value) {
  if (value.is_string() && value.get_string() == text)
    return true;
  if (value.is_structured()) {
    const auto first = text.find(value.is_object() ? '{' : '[');
    const auto last = text.rfind(value.is_object() ? '}' : ']');
    if (first == std::string_view::npos || last == std::string_view::npos || last < first)
      return false;
    text = text.substr(first, last - first + 1);
  }
  return json_tree(text) == value;
}

} // namespace

bool text_repeats(const JsonView& content, const JsonView& structured) {
  std::vector<std::string> texts;
  for (const auto& block : content.elements())
    if (block["type"].equals("text"))
      texts.push_back(block["text"].string());
  if (std::find(texts.begin(), texts.end(), structured.text()) != texts.end())
    return true;
  const auto tree = json_tree(structured.text());
  if (!tree)
    return false;
  const auto any_holds = [&](const boost::json::value& value) {
    return std::any_of(texts.begin(), texts.end(),
                       [&](const std::string& text) { return text_holds(text, value); });
  };
  if (any_holds(*tree))
    return true;
  if (!tree->is_object() || tree->get_object().size() != 1)
    return false;
  // The Python SDK wraps a tool's value as `result`, and gives a list one block for each element.
  const auto& wrapped = tree->get_object().begin()->value();
  const auto* list = wrapped.if_array();
  return any_holds(wrapped) ||
         (list != nullptr &&
          std::equal(texts.begin(), texts.end(), list->begin(), list->end(), text_holds));
}

} // namespace roomhost
