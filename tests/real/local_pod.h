// Stands in for the kubelet: runs a pod's commands on this machine, with folders for its volumes.
#pragma once

#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include "real/support/flat_json.h"
#include "support/process.h"

namespace test_support {

class LocalPod {
 public:
  // `pod` is a Pod or its template. `env` is what envFrom and the controllers would give.
  LocalPod(FlatJson pod, Env env) : pod_(std::move(pod)), env_(std::move(env)) {}

  const std::string& Field(const std::string& path) const { return pod_.at(path); }

  // The paths of a list's items.
  std::vector<std::string> Items(const std::string& list) const {
    std::vector<std::string> items;
    while (true) {
      std::string item = list + "." + std::to_string(items.size());
      const auto next = pod_.lower_bound(item);
      if (next == pod_.end() || !next->first.starts_with(item)) return items;
      items.push_back(std::move(item));
    }
  }

  std::string VolumeField(const std::string& volume, const std::string& path) const {
    const auto volumes = Items("spec.volumes");
    size_t index = 0;
    while (Field(volumes.at(index) + ".name") != volume) ++index;
    return Field(volumes[index] + "." + path);
  }

  // Has the mode of an emptyDir under fsGroup.
  std::string Volume(const std::string& name) const {
    std::string folder = volumes_.Path(name);
    std::filesystem::create_directory(folder);
    std::filesystem::permissions(folder, std::filesystem::perms{02777});
    return folder;
  }

  std::string Write(const std::string& volume, const std::string& file,
                    const std::string& content) const {
    return volumes_.Write(volume + "/" + file, content);
  }

  // `folders` gives a local folder for each path that the image or an injector supplies.
  Finished Run(const std::string& container, Env folders, const Env& changes = {}) const {
    for (const std::string& mount : Items(container + ".volumeMounts")) {
      folders[Field(mount + ".mountPath")] = Volume(Field(mount + ".name"));
    }
    folders.erase("/dev/shm");  // TMPDIR may lie there.
    Env env = With(env_, changes);
    for (const std::string& entry : Items(container + ".env")) {
      env[Field(entry + ".name")] = ValueOf(entry, env);
    }
    std::vector<std::string> argv = {"/usr/bin/env"};
    for (const char* list : {".command", ".args"}) {
      for (const std::string& word : Items(container + list)) {
        argv.push_back(ReplaceAll(Expand(Field(word), env), folders));
      }
    }
    for (auto& [name, value] : env) value = ReplaceAll(value, folders);
    return RunProcess(argv, With(env, changes));
  }

  static std::string ReplaceAll(std::string text, const Env& replacements) {
    for (const auto& [from, to] : replacements) {
      for (size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size()) {
        text.replace(at, from.size(), to);
      }
    }
    return text;
  }

 private:
  // Of the downward API, this knows only metadata.labels['NAME'].
  std::string ValueOf(const std::string& entry, const Env& env) const {
    if (pod_.contains(entry + ".value")) return Expand(Field(entry + ".value"), env);
    return Field(
        ReplaceAll(Field(entry + ".valueFrom.fieldRef.fieldPath"), {{"['", "."}, {"']", ""}}));
  }

  static std::string Expand(const std::string& text, const Env& env) {
    Env references;
    for (const auto& [name, value] : env) references["$(" + name + ")"] = value;
    return ReplaceAll(text, references);
  }

  const FlatJson pod_;
  const Env env_;
  const TempDir volumes_;
};

}  // namespace test_support
