#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace env_vault {

// The certificate authorities that may vouch for the server. None of libcurl's or OpenSSL's
// built-in locations count: those are of the machine that built the library, or of a conda prefix.
struct Trust {
  std::string origin;  // Where they come from, for messages.
  std::string pem;

  // A store is searched by hash first, where it has hashed names, because parsing a whole bundle
  // costs more than the rest of init. Its files are read only if that finds no issuer.
  std::string hashed_folders;  // Separated by colons.
  std::vector<std::string> unread;

  bool is_repaired = false;
};

bool HoldsCertificate(std::string_view text);

// Reads a PEM file. An error gives the cause alone.
Result<std::string> ReadCertificates(const std::string& path);

// A store is a bundle file, or folders, or both.
Trust OpenStore(std::string origin, std::string bundle, std::vector<std::string> folders);

// Finds the system's store, in the layout of Debian, Red Hat or SUSE. Tests give another `root`.
Trust OpenSystemStore(const std::string& root = "");

// Reads all of a store, and drops the certificates that are damaged or out of date. Go's client
// steps over those, but one of them stops OpenSSL. Nothing becomes trusted that the user did not
// name. Says what was dropped, if anything.
std::string RepairTrust(Trust& trust);

}  // namespace env_vault
