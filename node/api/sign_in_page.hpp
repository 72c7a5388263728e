#pragma once

#include <roomhost/messages/sign_in.hpp>
#include <roomhost/transport/http_server/exchange.hpp>

namespace roomhost {

/// The query of an OAuth callback. Only a GET has one: nothing else may spend its `state`.
std::string callback_query(const httpd::Exchange& http);

/// Tells the person at the browser how their sign-in went, in plain text.
void show_sign_in_page(httpd::Exchange& http, const Result<SignedIn>& outcome);

} // namespace roomhost
