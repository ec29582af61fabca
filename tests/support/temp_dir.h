#pragma once

#include <string>
#include <string_view>

namespace test_support {

// A private folder that is removed with all that it holds.
class TempDir {
 public:
  TempDir();
  ~TempDir();
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;

  const std::string& path() const { return path_; }
  std::string Path(std::string_view name) const { return path_ + "/" + std::string(name); }

  // Creates the file, and the folders above it. Returns its path.
  std::string Write(std::string_view name, std::string_view content) const;

 private:
  std::string path_;
};

// Throws if the file cannot be read.
std::string ReadWholeFile(const std::string& path);

}  // namespace test_support
