#pragma once

#include <roomhost/transport/oauth/grants.hpp>
#include <roomhost/transport/oauth/sign_ins.hpp>

// The authorization code flow: from a URL for a person, to the callback.

namespace roomhost::oauth {

/// Makes the record one about that authority and that challenge. What it had from another
/// authorization server is dropped; but a configured client is never shown to a second one.
Result<void> note_challenge(Record& record, const OAuthSpec& spec, const Authority& authority,
                            const Challenge& challenge);

/// Whether a server has refused so many sign-ins just now that another would only go on for ever.
bool has_signed_in_too_often(const Record& record);

/// The URL of an attempt for the record's scopes: a recent one, or else one that it adds to the
/// record. The caller saves that.
Outcome<std::string> offer_sign_in(Task& task, const HttpServer& server, const Authority& authority,
                                   HeldRecord& held, std::string callback_url);

/// Asks the server for its challenge, and begins a sign-in whether or not there is one already.
Outcome<std::string> begin_sign_in(Task& task, Account account, std::string callback_url);

Outcome<SignedIn> finish_sign_in(Task& task, Form callback);

} // namespace roomhost::oauth
