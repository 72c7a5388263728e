#pragma once

#include <roomhost/messages/provider/format.hpp>

namespace roomhost::provider {

/// Finds the parts of a reply in JSON that comes in any pieces, in constant memory. The text may be
/// an object, or an array or a sequence of objects, and need not be valid.
class PartScanner {
public:
  class Consumer {
  public:
    virtual ~Consumer() = default;
    /// More of a part's JSON, which may be nothing. `last` ends it.
    virtual void on_part(ReplyPart::Role role, std::string_view piece, bool last) = 0;
    /// An outermost object has ended.
    virtual void on_object() = 0;
  };

  explicit PartScanner(const std::vector<ReplyPart>& parts) : parts_{&parts} {}

  void scan(std::string_view bytes, Consumer& consumer);

private:
  enum class Place { between, key, value };

  /// A container on the way to a part.
  struct Open {
    bool is_object;
    std::size_t path_size;
  };

  /// Each returns how many bytes it took.
  std::size_t take_between(char c, Consumer& consumer);
  std::size_t take_key(std::string_view bytes);
  std::size_t take_value(std::string_view bytes, Consumer& consumer);
  std::size_t begin_value(char c);
  void close(Consumer& consumer);
  /// Whether `c` ends the string that is being read.
  bool ends_string(char c);

  const std::vector<ReplyPart>* parts_;
  std::vector<Open> open_;
  std::string path_;
  Place place_ = Place::between;
  bool wants_key_ = false;
  /// Of the value that is being read. Null if it is only stepped over.
  const ReplyPart* part_ = nullptr;
  std::size_t depth_ = 0;
  bool in_string_ = false;
  bool escaped_ = false;
};

} // namespace roomhost::provider
