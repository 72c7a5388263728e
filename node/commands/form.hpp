#pragma once

#include <roomhost/messages/json/writer.hpp>

#include <set>

namespace roomhost {

/// The flat schema of a server's elicitation, filled in on a terminal one field at a time.
class Form {
public:
  explicit Form(std::string schema);

  bool complete() const { return next_ == fields_.size(); }
  /// Asks for the next field.
  std::string prompt() const;
  /// Goes on to the next field if this one allows what was typed. Nothing is its default, or leaves
  /// an optional field out.
  void fill(std::string_view typed);
  /// The text of an object.
  std::string take() { return answer_.take(); }

private:
  Json schema_;
  std::vector<JsonMember> fields_;
  std::set<std::string> required_;
  std::size_t next_ = 0;
  JsonObject answer_;
};

} // namespace roomhost
