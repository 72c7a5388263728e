#include <roomhost/messages/mcp/output_schema.hpp>

#include <roomhost/messages/mcp/pattern.hpp>
#include <roomhost/messages/text.hpp>

#include <boost/url/pct_string_view.hpp>
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

namespace roomhost::mcp {
namespace {

/// Ajv recurses for each level and each reference, and nests its code once more for each branch.
constexpr std::size_t most_schema_weight = 1024;
constexpr std::size_t schema_level_weight = 8;
constexpr std::size_t longest_reference_chain = 16;

/// `words` are set apart by spaces, with one at each end.
bool is_word_of(std::string_view words, const std::string& word) {
  return word.find(' ') == std::string::npos && words.find(' ' + word + ' ') != std::string::npos;
}

bool has_only(std::string_view text, std::string_view punctuation) {
  return std::all_of(text.begin(), text.end(), [&](char c) {
    return is_alphanumeric(c) || punctuation.find(c) != std::string_view::npos;
  });
}

bool is_anchor_name(std::string_view name) {
  return has_only(name, "-._") && !name.empty() && name.find_first_of("-.0123456789") != 0;
}

/// Ajv's URI library throws on many others.
bool is_plain_schema_id(std::string_view id) {
  if (id.starts_with("urn:"))
    return has_only(id, "-._:") && id.size() > 4 && is_alphanumeric(id[4]) &&
           has_only(id.substr(4, id.find(':', 4) - 4), "-") && id.find(':', 4) < 36 &&
           id.find(':', 4) + 1 < id.size();
  const bool web = id.starts_with("http://") || id.starts_with("https://");
  return !id.empty() && has_only(id, web ? "-._~/:" : "-._~/");
}

std::vector<JsonView> one_or_many(JsonView value) {
  return value.is_array() ? value.elements() : std::vector{value};
}

bool is_boolean_value(JsonView value) {
  return value.is_true() || value.is_false();
}

class OutputSchemaCheck {
public:
  explicit OutputSchemaCheck(JsonView root) : root_{root} {}

  Result<void> run() {
    if (const auto id = root_["$id"]; id.present()) {
      id_ = id.string();
      if (id_.ends_with('#'))
        id_.pop_back();
      if (!is_plain_schema_id(id_))
        return Error{Errc::invalid_catalog, R"(an unusual "$id")"};
    }
    if (index(root_, 0) && compiles(root_, 0))
      return {};
    return Error{Errc::invalid_catalog, fault_};
  }

private:
  using Children = std::map<std::string, JsonView>;

  /// The innermost cause comes first, and is kept.
  bool fail(std::string fault) {
    if (fault_.empty())
      fault_ = std::move(fault);
    return false;
  }

  /// Reads each container once, since many references may lead through it.
  bool index(JsonView value, std::size_t weight) {
    if (!value.is_object() && !value.is_array())
      return true;
    if (weight > most_schema_weight)
      return fail("too many levels");
    auto& children = children_[value.text().data()];
    for (const auto& element : value.elements())
      children.emplace(std::to_string(children.size()), element);
    for (const auto& [key, member] : value.members())
      if (!children.emplace(key.string(), member).second)
        return fail(fmt::format("the key {} twice", in_quotes(key.string())));
    return std::all_of(children.begin(), children.end(), [&](const auto& child) {
      return (weight == 0 || note_anchor(child.first, child.second, value)) &&
             index(child.second, weight + schema_level_weight);
    });
  }

  /// Any other `$id` below the root could clash with one in another server's tool.
  bool note_anchor(const std::string& key, JsonView value, JsonView holder) {
    if (!value.is_string() || !is_word_of(" $id $anchor $dynamicAnchor ", key))
      return true;
    const auto name = key == "$id" ? value.string() : '#' + value.string();
    // Schema generators give each part its own path as its id.
    const bool own_path = key == "$id" && name.starts_with("#/") && has_only(name, "#/-._") &&
                          at_pointer(name.substr(1)).text().data() == holder.text().data();
    return own_path ||
           (name.starts_with('#') && is_anchor_name(name.substr(1)) &&
            anchors_.emplace(name, holder).second) ||
           fail(fmt::format("an unusual or repeated {} below its root", in_quotes(key)));
  }

  JsonView child(JsonView parent, const std::string& key) const {
    const auto children = children_.find(parent.text().data());
    if (children == children_.end())
      return {};
    const auto found = children->second.find(key);
    return found == children->second.end() ? JsonView{} : found->second;
  }

  JsonView at_pointer(std::string_view pointer) const {
    auto at = root_;
    while (!pointer.empty() && at.present()) {
      pointer.remove_prefix(1);
      const auto encoded = boost::urls::make_pct_string_view(pointer.substr(0, pointer.find('/')));
      if (!encoded)
        return {};
      pointer.remove_prefix(encoded->size());
      auto key = encoded->decode();
      replace_all(key, "~1", "/");
      replace_all(key, "~0", "~");
      at = child(at, key);
    }
    return at;
  }

  /// Absent unless it is in this schema: clients fetch nothing.
  JsonView target_of(JsonView reference) const {
    auto name = reference.string();
    if (!id_.empty() && (name == id_ || name.starts_with(id_ + '#')) && id_.starts_with("http"))
      name = name == id_ ? "#" : name.substr(id_.size());
    if (name == "#" || (name.starts_with("#/") && name.find('#', 1) == std::string::npos))
      return at_pointer(std::string_view{name}.substr(1));
    const auto anchor = anchors_.find(name);
    return anchor == anchors_.end() ? JsonView{} : anchor->second;
  }

  bool resolves(JsonView reference, std::size_t weight) {
    // Ajv has this one built in.
    if (reference.equals("http://json-schema.org/draft-07/schema#"))
      return true;
    const auto target = target_of(reference);
    if (!target.present())
      return fail(R"(a "$ref" that leads nowhere in it)");
    auto next = target;
    for (std::size_t hops = 0; next.present(); ++hops) {
      if (hops == longest_reference_chain)
        return fail(R"(a "$ref" that leads only to others)");
      next = target_of(child(next, "$ref"));
    }
    return compiles(target, weight);
  }

  bool compiles(JsonView schema, std::size_t weight) {
    if (!schema.is_object())
      return is_boolean_value(schema);
    if (!compiled_.insert(schema.text().data()).second)
      return true;
    if (weight > most_schema_weight)
      return fail("too many levels or branches");
    for (const auto& [key, value] : children_.at(schema.text().data()))
      if (!keyword_compiles(key, value, schema, weight + schema_level_weight))
        return fail(fmt::format("an invalid {}", in_quotes(key)));
    return true;
  }

  bool all_compile(const std::vector<JsonView>& schemas, std::size_t weight) {
    return std::all_of(schemas.begin(), schemas.end(),
                       [&](const JsonView& each) { return compiles(each, weight++); });
  }

  bool members_compile(const std::string& key, JsonView value, std::size_t weight) {
    std::vector<JsonView> schemas;
    for (const auto& [name, member] : value.members()) {
      if (key == "patternProperties" && !is_javascript_pattern(name.string()))
        return false;
      if (key != "dependencies" || !member.is_array())
        schemas.push_back(member);
    }
    return value.is_object() && all_compile(schemas, weight);
  }

  bool keyword_compiles(const std::string& key, JsonView value, JsonView schema,
                        std::size_t weight) {
    const auto is = [&](std::string_view keywords) { return is_word_of(keywords, key); };
    if (is(" properties patternProperties dependencies "))
      return members_compile(key, value, weight);
    if (is(" allOf anyOf oneOf "))
      return value.is_array() && all_compile(value.elements(), weight);
    if (is(" additionalProperties additionalItems contains propertyNames not if then else "))
      return compiles(value, weight);
    if (key == "items")
      return all_compile(one_or_many(value), weight);
    if (key == "$ref")
      return value.is_string() && resolves(value, weight);
    return value_compiles(key, value, schema);
  }

  bool value_compiles(const std::string& key, JsonView value, JsonView schema) const {
    const auto is = [&](std::string_view keywords) { return is_word_of(keywords, key); };
    if (is(" minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minLength maxLength "
           "minItems maxItems minProperties maxProperties "))
      return value.number().has_value();
    if (is(" formatMinimum formatMaximum formatExclusiveMinimum formatExclusiveMaximum "))
      return value.is_string() &&
             is_word_of(" date time date-time ", child(schema, "format").string());
    if (is(" format $id "))
      return value.is_string();
    if (key == "pattern")
      return value.is_string() && is_javascript_pattern(value.string());
    if (key == "enum")
      return !value.elements().empty();
    if (key == "required")
      return value.is_array();
    if (key == "uniqueItems")
      return is_boolean_value(value);
    if (key != "type" && key != "nullable")
      return key != "id" && key != "$async";
    const auto types = one_or_many(key == "type" ? value : child(schema, "type"));
    const auto fits = [&](const JsonView& type) {
      if (key == "nullable")
        return type.present() && (value.is_true() || (value.is_false() && !type.equals("null")));
      return is_word_of(" object array string number integer boolean null ", type.string());
    };
    return !types.empty() && std::all_of(types.begin(), types.end(), fits);
  }

  JsonView root_;
  std::string id_;
  /// By where each container begins.
  std::map<const char*, Children> children_;
  std::set<const char*> compiled_;
  std::map<std::string, JsonView> anchors_;
  std::string fault_;
};

} // namespace

Result<void> check_output_schema(JsonView schema) {
  return OutputSchemaCheck{schema}.run();
}

} // namespace roomhost::mcp
