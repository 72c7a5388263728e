#include <roomhost/node/api/routes.hpp>

#include <roomhost/messages/to_json.hpp>
#include <roomhost/node/api/array_page.hpp>

namespace roomhost::serve {

void list_tools(Request& request) {
  const auto page = ArrayPage::asked_by(request);
  if (!page)
    return request.http->refuse(page.error());
  const auto answer = [page = *page](httpd::Exchange& http, const ToolList& tools) {
    JsonArray listed;
    for (const auto& tool : *tools)
      listed.add(to_json(tool));
    page.send(http, "tools", listed.json());
  };
  request.cancel_when_gone(
      request.node.host.tools(request.room, request.trace(), request.answering<ToolList>(answer)));
}

void call_tool(Request& request) {
  auto arguments = request.json();
  if (!arguments)
    return request.http->refuse(arguments.error());
  if (!arguments->is_object())
    return request.http->refuse(bad_request("the body must be the tool's arguments, as an object"));
  const auto answer = [](httpd::Exchange& http, ToolResult result) {
    const auto kept = std::make_shared<const ToolResult>(std::move(result));
    http.respond(200, "application/json", {{}, kept->result.text(), "\n", kept});
  };
  request.cancel_when_gone(request.node.host.call(request.room,
                                                  {.tool = std::move(request.argument),
                                                   .arguments = std::move(*arguments),
                                                   .trace = request.trace()},
                                                  request.answering<ToolResult>(answer)));
}

void open_authorization_url(Request& request) {
  const auto body = request.object_with({"url"});
  if (!body)
    return request.http->refuse(body.error());
  if (!(*body)["url"].is_string())
    return request.http->refuse(bad_request("url must be a string"));
  request.cancel_when_gone(request.node.host.open_authorization_url(
      request.room, (*body)["url"].string(),
      request.answering<void>([](httpd::Exchange& http) { http.respond_json(200, "{}"); })));
}

} // namespace roomhost::serve
