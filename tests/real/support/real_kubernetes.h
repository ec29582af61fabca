#pragma once

#include <memory>
#include <string>
#include <vector>

#include "mock-vault/certificates.h"
#include "support/process.h"
#include "support/temp_dir.h"

namespace test_support {

// A real Kubernetes API server and its etcd, on free loopback ports, with RBAC. It has no nodes and
// no controllers, so no pod runs. Call REQUIRE_PEER(kKubernetesPeer) first.
class RealKubernetes {
 public:
  RealKubernetes();

  std::string address() const { return "https://127.0.0.1:" + std::to_string(port_); }
  const std::string& ca_pem() const { return ca_.pem(); }

  // These run their command as the administrator, and do not throw if it fails.
  Finished Kubectl(std::vector<std::string> arguments, const std::string& input = "") const;
  Finished Helm(std::vector<std::string> arguments) const;

  // Each throws if the API server refuses.
  void Apply(const std::string& manifests) const;
  // Creates the namespace too, if it is missing.
  void CreateServiceAccount(const std::string& in_namespace, const std::string& name) const;
  // What the kubelet would put in a pod's service-account token file.
  std::string IssueToken(const std::string& in_namespace, const std::string& account) const;

 private:
  bool StartEtcd();
  bool StartApiServer();
  std::string KubectlOutput(const std::vector<std::string>& arguments,
                            const std::string& input = "") const;

  const mock_vault::CertificateAuthority ca_;
  const TempDir folder_;
  const std::string ca_file_ = folder_.Write("ca.pem", ca_.pem());
  const std::string admin_token_;
  std::string etcd_address_;
  int port_ = 0;
  std::unique_ptr<Process> etcd_;
  std::unique_ptr<Process> api_server_;
};

}  // namespace test_support
