#include "mock-vault/server.h"

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <mutex>
#include <stdexcept>

#include "mock-vault/api.h"
#include "mock-vault/listener.h"

namespace mock_vault {

// A private folder that goes with this object.
class PemFolder {
 public:
  PemFolder() {
    if (mkdtemp(path_.data()) == nullptr) throw std::runtime_error("cannot create " + path_);
  }
  ~PemFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  std::string Write(const std::string& name, const std::string& pem) const {
    std::string file = path_ + "/" + name;
    if (!(std::ofstream(file) << pem << std::flush)) {
      throw std::runtime_error("cannot write " + file);
    }
    return file;
  }

 private:
  std::string path_ = std::filesystem::temp_directory_path() / "mock-vault-XXXXXX";
};

struct Server::Impl {
  explicit Impl(const Options& options)
      : tls(options.tls && options.unix_socket.empty()),
        unix_socket(options.unix_socket),
        listener({options.port, unix_socket, tls ? WriteIdentity(options.names) : "", ca_file,
                  options.require_client_certificate},
                 [this](const Request& request) { return Handle(request); }) {}

  std::string WriteIdentity(const std::vector<std::string>& names) const {
    const KeyPair identity = ca.Issue("mock-vault", names);
    return folder.Write("server.pem", identity.certificate_pem + identity.key_pem);
  }

  Fault Handle(const Request& request) {
    const std::lock_guard lock(mutex);
    requests.push_back(request);
    Fault plan = faults.Next().value_or(Fault{.kind = Fault::kPass});
    plan.headers.emplace("Date", HttpDate(state.Now()));
    if (plan.kind == Fault::kPass) {
      Reply reply = Answer(state, request);
      plan.status = reply.status;
      plan.body = std::move(reply.body);
      plan.headers.emplace("Content-Type", reply.content_type);
    } else if (plan.reaches_vault) {
      Answer(state, request);
    }
    return plan;
  }

  const bool tls;
  const std::string unix_socket;
  const CertificateAuthority ca;
  const PemFolder folder;
  const std::string ca_file = folder.Write("ca.pem", ca.pem());

  std::mutex mutex;  // Guards the next three.
  State state;
  FaultQueue faults;
  std::vector<Request> requests;

  Listener listener;  // Last, so that its threads end before what they use.
};

Server::Server(const Options& options) : impl_(std::make_unique<Impl>(options)) {
  const std::lock_guard lock(impl_->mutex);
  impl_->state.kv.Mount("secret", 2);
  impl_->state.tokens.Add(kRootToken, {.readable = {"*"}, .may_write = true}, impl_->state.Now(),
                          Token::kRoot);
}

Server::~Server() = default;

std::string Server::address() const {
  if (!impl_->unix_socket.empty()) return "unix://" + impl_->unix_socket;
  return (impl_->tls ? "https://127.0.0.1:" : "http://127.0.0.1:") + std::to_string(port());
}

int Server::port() const { return impl_->listener.port(); }
const std::string& Server::ca_file() const { return impl_->ca_file; }
const CertificateAuthority& Server::ca() const { return impl_->ca; }

void Server::Mount(const std::string& path, int kv_version) {
  const std::lock_guard lock(impl_->mutex);
  impl_->state.kv.Mount(path, kv_version);
}

int Server::Put(const std::string& path, const Data& data) {
  return PutRaw(path, JsonObject(data));
}

int Server::PutRaw(const std::string& path, const std::string& json) {
  const std::lock_guard lock(impl_->mutex);
  return impl_->state.kv.Put(path, json, impl_->state.Now());
}

void Server::Delete(const std::string& path, int version) {
  const std::lock_guard lock(impl_->mutex);
  impl_->state.kv.Delete(path, version, impl_->state.Now());
}

void Server::Destroy(const std::string& path, int version) {
  const std::lock_guard lock(impl_->mutex);
  impl_->state.kv.Destroy(path, version);
}

void Server::SetMaxVersions(const std::string& path, int count) {
  const std::lock_guard lock(impl_->mutex);
  impl_->state.kv.SetMaxVersions(path, count);
}

void Server::SetDeleteAfter(const std::string& path, std::chrono::seconds delay) {
  const std::lock_guard lock(impl_->mutex);
  impl_->state.kv.SetDeleteAfter(path, delay);
}

void Server::RequireCas(const std::string& mount) {
  const std::lock_guard lock(impl_->mutex);
  impl_->state.kv.RequireCas(mount);
}

void Server::SetClockOffset(std::chrono::nanoseconds offset) {
  const std::lock_guard lock(impl_->mutex);
  impl_->state.clock_offset = offset;
}

std::string Server::CreateToken(const TokenOptions& options) {
  std::string token = "hvs." + RandomHex(24);
  const std::lock_guard lock(impl_->mutex);
  impl_->state.tokens.Add(token, options, impl_->state.Now());
  return token;
}

void Server::Revoke(const std::string& token) {
  const std::lock_guard lock(impl_->mutex);
  impl_->state.tokens.Revoke(token);
}

void Server::SetSealed(bool sealed) {
  const std::lock_guard lock(impl_->mutex);
  impl_->state.sealed = sealed;
}

void Server::AddRole(const Role& role) {
  const std::lock_guard lock(impl_->mutex);
  impl_->state.logins.Add(role);
}

size_t Server::LiveLoginTokens() const {
  const std::lock_guard lock(impl_->mutex);
  return impl_->state.tokens.CountLive(Token::kServiceLogin, impl_->state.Now());
}

void Server::AddFault(Fault fault) {
  const std::lock_guard lock(impl_->mutex);
  impl_->faults.Add(std::move(fault));
}

void Server::ClearFaults() {
  const std::lock_guard lock(impl_->mutex);
  impl_->faults.Clear();
}

std::vector<Request> Server::requests() const {
  const std::lock_guard lock(impl_->mutex);
  return impl_->requests;
}

void Server::ClearRequests() {
  const std::lock_guard lock(impl_->mutex);
  impl_->requests.clear();
}

}  // namespace mock_vault
