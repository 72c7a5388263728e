#include <roomhost/config/file/json_layout.hpp>

#include <algorithm>

namespace roomhost::config {
namespace {

constexpr std::size_t longest_inline_bytes = 72;

void lay_out(std::string& out, JsonView value, const std::string& margin) {
  auto parts = value.members();
  for (const auto& element : value.elements())
    parts.push_back({{}, element});
  if (parts.empty()) {
    out += value.text();
    return;
  }
  const bool flat = value.text().size() <= longest_inline_bytes && margin.size() > 2 &&
                    std::none_of(parts.begin(), parts.end(),
                                 [](const JsonMember& part) { return part.value.is_object(); });
  const auto inner = margin + "  ";
  const auto edge = [&](const std::string& indent) -> std::string {
    return !flat ? '\n' + indent : value.is_object() ? " " : "";
  };
  out += value.text().front() + edge(inner);
  for (const auto& part : parts) {
    if (&part != &parts.front())
      out += flat ? ", " : ",\n" + inner;
    if (part.key.present())
      out.append(part.key.text()).append(": ");
    lay_out(out, part.value, inner);
  }
  out += edge(margin) + value.text().back();
}

} // namespace

std::string laid_out(JsonView value) {
  std::string text;
  lay_out(text, value, "");
  return text + '\n';
}

} // namespace roomhost::config
