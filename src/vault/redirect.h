#pragma once

#include "base/clock.h"
#include "base/result.h"
#include "http/transport.h"
#include "settings/settings.h"

namespace env_vault {

// One attempt: sends `request`, and follows a standby's redirects with the same token and body.
// By hand, because libcurl would carry them anywhere, plain HTTP included.
Result<HttpResponse> SendFollowingRedirects(Transport& transport, HttpRequest request,
                                            const ConnectionSettings& settings,
                                            const Deadline& attempt);

}  // namespace env_vault
