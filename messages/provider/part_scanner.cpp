#include <roomhost/messages/provider/part_scanner.hpp>

#include <algorithm>
#include <utility>

namespace roomhost::provider {
namespace {

/// Both are more than any part needs.
constexpr std::size_t longest_path = 64;
constexpr std::size_t most_open = 12;

bool ends_word(char c) {
  return c == ',' || c == '}' || c == ']' || static_cast<unsigned char>(c) <= ' ';
}

} // namespace

void PartScanner::scan(std::string_view bytes, Consumer& consumer) {
  while (!bytes.empty()) {
    if (place_ == Place::between)
      bytes.remove_prefix(take_between(bytes.front(), consumer));
    else if (place_ == Place::key)
      bytes.remove_prefix(take_key(bytes));
    else
      bytes.remove_prefix(take_value(bytes, consumer));
  }
}

std::size_t PartScanner::take_between(char c, Consumer& consumer) {
  if (c == ',') {
    wants_key_ = !open_.empty() && open_.back().is_object;
  } else if (c == '}' || c == ']') {
    close(consumer);
  } else if (c == '"' && wants_key_) {
    place_ = Place::key;
    path_.resize(open_.back().path_size);
    if (!path_.empty())
      path_ += '/';
  } else if (c != ':' && !ends_word(c)) {
    return begin_value(c);
  }
  return 1;
}

void PartScanner::close(Consumer& consumer) {
  wants_key_ = false;
  if (open_.empty())
    return;
  const auto closed = open_.back();
  open_.pop_back();
  path_.resize(closed.path_size);
  if (closed.is_object && path_.empty())
    consumer.on_object();
}

bool PartScanner::ends_string(char c) {
  if (std::exchange(escaped_, false))
    return false;
  escaped_ = c == '\\';
  return c == '"';
}

std::size_t PartScanner::take_key(std::string_view bytes) {
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    if (ends_string(bytes[at])) {
      // An empty key is not the way to any part.
      if (path_.empty())
        path_ = "/";
      place_ = Place::between;
      wants_key_ = false;
      return at + 1;
    }
    if (path_.size() < longest_path)
      path_ += bytes[at];
  }
  return bytes.size();
}

std::size_t PartScanner::begin_value(char c) {
  const auto leads_to = [&](const ReplyPart& part) {
    return part.path.starts_with(path_) &&
           (path_.empty() || part.path.substr(path_.size()).starts_with('/'));
  };
  const auto is_here = [&](const ReplyPart& part) { return part.path == path_; };
  if ((c == '{' || c == '[') && open_.size() < most_open &&
      std::any_of(parts_->begin(), parts_->end(), leads_to)) {
    open_.push_back({c == '{', path_.size()});
    wants_key_ = c == '{';
    return 1;
  }
  const auto found = std::find_if(parts_->begin(), parts_->end(), is_here);
  part_ = found == parts_->end() ? nullptr : &*found;
  place_ = Place::value;
  return 0;
}

std::size_t PartScanner::take_value(std::string_view bytes, Consumer& consumer) {
  std::size_t taken = 0;
  bool last = false;
  while (taken < bytes.size() && !last) {
    const char c = bytes[taken];
    if (in_string_) {
      in_string_ = !ends_string(c);
      last = !in_string_ && depth_ == 0;
    } else if (depth_ == 0 && ends_word(c)) {
      last = true;
      break;
    } else if (c == '"') {
      in_string_ = true;
    } else if (c == '{' || c == '[') {
      ++depth_;
    } else if (c == '}' || c == ']') {
      last = --depth_ == 0;
    }
    ++taken;
  }
  if (last)
    place_ = Place::between;
  if (part_ != nullptr)
    consumer.on_part(part_->role, bytes.substr(0, taken), last);
  return taken;
}

} // namespace roomhost::provider
