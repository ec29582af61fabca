#include "real/support/real_kubernetes.h"

#include <stdexcept>
#include <thread>

#include "mock-vault/messages.h"
#include "real/support/http_client.h"
#include "real/support/peers.h"
#include "support/reserved_port.h"

namespace test_support {
namespace {

using mock_vault::JsonObject;

constexpr int kPortAttempts = 5;
constexpr char kKubeconfig[] = "kubeconfig";

std::string FreeLoopbackUrl() { return "http://127.0.0.1:" + std::to_string(FreeLoopbackPort()); }

// False if it ended instead, as it does when another process has taken its port.
bool BecomesReady(Process& server, const std::function<bool()>& is_ready) {
  if (!WaitUntil([&] { return !server.Running() || is_ready(); }, std::chrono::seconds(120))) {
    throw std::runtime_error("Kubernetes did not start:\n" + server.Err());
  }
  return server.Running();
}

std::string Kubeconfig(const std::string& address, const std::string& ca_file,
                       const std::string& token) {
  return R"({"apiVersion":"v1","kind":"Config","current-context":"test",)"
         R"("contexts":[{"name":"test","context":{"cluster":"test","user":"admin"}}],)"
         R"("clusters":[{"name":"test","cluster":)" +
         JsonObject({{"server", address}, {"certificate-authority", ca_file}}) +
         R"(}],"users":[{"name":"admin","user":)" + JsonObject({{"token", token}}) + "}]}";
}

}  // namespace

RealKubernetes::RealKubernetes() : admin_token_(mock_vault::RandomHex(32)) {
  for (int attempt = 1; !StartEtcd(); ++attempt) {
    if (attempt == kPortAttempts) throw std::runtime_error("etcd ended:\n" + etcd_->Err());
  }
  for (int attempt = 1; !StartApiServer(); ++attempt) {
    if (attempt == kPortAttempts) {
      throw std::runtime_error("kube-apiserver ended:\n" + api_server_->Err());
    }
  }
  folder_.Write(kKubeconfig, Kubeconfig(address(), ca_file_, admin_token_));
}

// Its data goes in the process's own folder, so each attempt starts afresh.
bool RealKubernetes::StartEtcd() {
  etcd_address_ = FreeLoopbackUrl();
  const std::string peer = FreeLoopbackUrl();
  etcd_ = std::make_unique<Process>(std::vector<std::string>{
      PeerPath("kubernetes/bin/etcd"), "--name=test", "--data-dir=data",
      "--listen-client-urls=" + etcd_address_, "--advertise-client-urls=" + etcd_address_,
      "--listen-peer-urls=" + peer, "--initial-advertise-peer-urls=" + peer,
      "--initial-cluster=test=" + peer, "--heartbeat-interval=20", "--election-timeout=200"});
  return BecomesReady(*etcd_, [this] {
    return etcd_->Err().find("ready to serve client requests") != std::string::npos;
  });
}

bool RealKubernetes::StartApiServer() {
  port_ = FreeLoopbackPort();
  const mock_vault::KeyPair identity = ca_.Issue("kube-apiserver", {"127.0.0.1"});
  const mock_vault::KeyPair signer = ca_.Issue("service-accounts");
  api_server_ = std::make_unique<Process>(std::vector<std::string>{
      PeerPath(kKubernetesPeer), "--etcd-servers=" + etcd_address_, "--bind-address=127.0.0.1",
      "--advertise-address=127.0.0.1", "--secure-port=" + std::to_string(port_),
      "--endpoint-reconciler-type=none",  // The usual one refuses a loopback address.
      "--service-cluster-ip-range=10.0.0.0/24",
      "--tls-cert-file=" + folder_.Write("server.pem", identity.certificate_pem),
      "--tls-private-key-file=" + folder_.Write("server.key", identity.key_pem),
      "--service-account-issuer=" + address(),
      "--service-account-key-file=" + folder_.Write("signer.pem", signer.certificate_pem),
      "--service-account-signing-key-file=" + folder_.Write("signer.key", signer.key_pem),
      "--token-auth-file=" + folder_.Write("users.csv", admin_token_ + ",admin,1,system:masters\n"),
      "--allow-privileged=true",  // As in real clusters, so that pod security is what refuses.
      "--feature-gates=MutatingAdmissionPolicy=true",
      "--runtime-config=admissionregistration.k8s.io/v1beta1=true", "--authorization-mode=RBAC"});
  return BecomesReady(*api_server_, [this] {
    const HttpReply reply = SendHttp({.url = address() + "/readyz",
                                      .headers = {"Authorization: Bearer " + admin_token_},
                                      .ca_file = ca_file_});
    if (reply.status == 200) return true;
    std::this_thread::sleep_for(std::chrono::milliseconds(100));  // Asking slows its start.
    return false;
  });
}

Finished RealKubernetes::Kubectl(std::vector<std::string> arguments,
                                 const std::string& input) const {
  arguments.insert(arguments.begin(),
                   {PeerPath("kubernetes/bin/kubectl"), "--cache-dir=" + folder_.Path("cache")});
  return RunProcess(arguments, {{"KUBECONFIG", folder_.Path(kKubeconfig)}}, input);
}

Finished RealKubernetes::Helm(std::vector<std::string> arguments) const {
  arguments.insert(arguments.begin(), PeerPath("kubernetes/bin/helm"));
  return RunProcess(arguments,
                    {{"KUBECONFIG", folder_.Path(kKubeconfig)}, {"HOME", folder_.path()}});
}

std::string RealKubernetes::KubectlOutput(const std::vector<std::string>& arguments,
                                          const std::string& input) const {
  const Finished kubectl = Kubectl(arguments, input);
  if (kubectl.status != 0) throw std::runtime_error("kubectl failed: " + kubectl.err);
  return kubectl.out;
}

void RealKubernetes::Apply(const std::string& manifests) const {
  KubectlOutput({"apply", "--filename=-"}, manifests);
}

void RealKubernetes::CreateServiceAccount(const std::string& in_namespace,
                                          const std::string& name) const {
  Apply(R"({"apiVersion":"v1","kind":"Namespace","metadata":)" +
        JsonObject({{"name", in_namespace}}) +
        R"(}{"apiVersion":"v1","kind":"ServiceAccount","metadata":)" +
        JsonObject({{"namespace", in_namespace}, {"name", name}}) + "}");
}

std::string RealKubernetes::IssueToken(const std::string& in_namespace,
                                       const std::string& account) const {
  const std::string out =
      KubectlOutput({"create", "token", account, "--namespace=" + in_namespace});
  return out.substr(0, out.find('\n'));
}

}  // namespace test_support
