#include <roomhost/messages/functions.hpp>

#include <roomhost/messages/json/writer.hpp>
#include <roomhost/messages/text.hpp>

namespace roomhost {
namespace {

JsonObject result_with_text(std::string_view text) {
  JsonObject result;
  result.add("content", JsonArray{}.add(JsonObject{}.add("type", "text").add("text", text)));
  return result;
}

} // namespace

ServerSpec function_server(std::string name, std::vector<FunctionTool> tools) {
  ServerSpec server{std::move(name),
                    std::make_shared<const FunctionTools>(FunctionTools{std::move(tools)})};
  server.era = Era::legacy;
  return server;
}

ResolverSpec function_resolver(ResolverFunction resolve) {
  return std::make_shared<const ResolverFunction>(std::move(resolve));
}

Json text_result(std::string_view text) {
  return result_with_text(text).json();
}

Json error_result(std::string_view text) {
  return result_with_text(text).add("isError", true).json();
}

std::string result_text(JsonView result) {
  std::vector<std::string> pieces;
  for (const auto& piece : result["content"].elements())
    if (piece["type"].equals("text"))
      pieces.push_back(piece["text"].string());
  return join(pieces, "\n");
}

} // namespace roomhost
