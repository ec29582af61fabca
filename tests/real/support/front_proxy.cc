#include "real/support/front_proxy.h"

#include "real/support/http_client.h"

namespace test_support {
namespace {

mock_vault::Fault PassOn(mock_vault::Request request, HttpRequest to, const FrontOptions& options) {
  if (!options.required_header.empty() && request.headers[options.required_header] != "let me in") {
    return {.status = 403, .body = "<html>Sign in first</html>"};
  }
  to.method = request.method;
  to.url += request.target;
  to.body = request.body;
  to.headers = {"X-Vault-Token: " + request.headers["x-vault-token"]};
  HttpReply reply = SendHttp(to);

  constexpr std::string_view kPathMember = R"("path":")";
  const size_t path = reply.body.find(kPathMember);
  if (options.names_namespaces && request.target.starts_with("/v1/sys/internal/ui/mounts/") &&
      path != std::string::npos) {
    const std::string& name = request.headers["x-vault-namespace"];
    reply.body.insert(path + kPathMember.size(), name.ends_with('/') ? name : name + "/");
  }
  return {.status = reply.status,
          .body = reply.body,
          .delay = request.target.ends_with("/login") ? options.login_delay
                                                      : std::chrono::milliseconds()};
}

}  // namespace

FrontProxy::FrontProxy(const std::string& vault_address, const std::string& ca_file,
                       const FrontOptions& options)
    : listener_({}, [=](const mock_vault::Request& request) {
        return PassOn(request, {.url = vault_address, .ca_file = ca_file}, options);
      }) {}

}  // namespace test_support
