#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "base/result.h"
#include "settings/environment.h"

namespace env_vault {

inline constexpr std::string_view kHandOverFolderPrefix = "nccl-vault-";
inline constexpr std::string_view kHandOverFolderSuffix = ".handover";
inline constexpr size_t kMaxFailureBytes = 1000;

// What a launcher tells the processes below it, in NCCL_ENV_VAULT_HANDOVER. Other tools copy that
// variable to other nodes and into logs, so it holds nothing secret.
struct Note {
  // The kinds of thing that a note says about a name and a value.
  enum Mark : char {
    kHanded = 'h',   // The launcher set the variable so.
    kKept = 'k',     // The user had set it so, and it stayed.
    kChosen = 'p',   // The program had set it so, below an earlier hand-over.
    kTold = 't',     // The launcher has warned that this value is overruled.
    kCreated = 'c',  // The pinned version was created at this time.
    kSource = 's',   // The read was made with this setting.
  };

  // A mark is a short digest, so that the note of a full secret fits a line of a TaskProlog.
  void Add(Mark mark, std::string_view name, std::string_view value);
  bool Has(Mark mark, std::string_view name, std::string_view value) const;
  bool HasName(Mark mark, std::string_view name) const;

  std::string folder;      // The name of the folder that keeps the read on each node.
  std::string allocation;  // The scheduler's job.
  std::string host;
  // The session of the shell that took it from `env`. It is 0 if it began outside a container.
  std::optional<int64_t> session;
  std::string failure;        // Why a launcher that may not stop its task has handed nothing over.
  bool is_unsettled = false;  // A launcher on another node may have pinned another version.
  bool is_below_starter = false;  // srun or mpirun has started such launchers.
  bool is_mirrored = false;       // Nothing came from Vault itself.
  bool is_for_mpi_rank = false;
  bool enters_container = false;
  std::string library;    // The fact that the launcher's --nccl gave, as nccl:2.28.9.
  Environment displaced;  // The user's values that the launcher replaced or removed.
  std::map<Mark, std::set<std::string>> digests;
};

bool IsHandOverFolderName(std::string_view name);

std::string FormatNote(const Note& note);
Result<Note> ParseNote(std::string_view text);

}  // namespace env_vault
