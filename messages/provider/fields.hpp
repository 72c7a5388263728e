#pragma once

#include <roomhost/messages/json/json.hpp>

namespace roomhost::provider {

/// Keeps the first reason to refuse a request, so that a check can be written as if all were well.
class Verdict {
public:
  void refuse(Error error) {
    if (!refusal_)
      refusal_ = std::move(error);
  }
  const std::optional<Error>& refusal() const { return refusal_; }

private:
  std::optional<Error> refusal_;
};

/// An object of a request. Parsers differ on which of two equal keys counts, and some ignore case
/// or underscores. So a lookup refuses the request unless all of them would find what it finds.
class Fields {
public:
  struct Field {
    JsonView key;
    /// The key's letters and digits, in lower case.
    std::string letters;
    JsonView value;
  };

  /// Anything but an object has no fields.
  Fields(JsonView object, Verdict& verdict);

  /// A name in camel case may be spelt in snake case too, as in Google's APIs.
  JsonView operator[](std::string_view name) const;
  const std::vector<Field>& all() const { return fields_; }
  std::string_view text() const { return text_; }

private:
  std::string_view text_;
  std::vector<Field> fields_;
  Verdict& verdict_;
};

std::string snake_case(std::string_view camel_case);

} // namespace roomhost::provider
