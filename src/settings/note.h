#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "base/result.h"

// What a launcher tells the processes below it.
namespace env_vault {

inline constexpr size_t kMaxFailureBytes = 1000;

// Names with values, as short digests, so that those of a full secret fit a line of a TaskProlog.
struct Marks {
  enum Kind : char {
    kHanded = 'h',   // The launcher set the variable so.
    kKept = 'k',     // The user had set it so, and it stayed.
    kChosen = 'p',   // The program had set or unset it, below an earlier launcher.
    kCreated = 'c',  // The pinned version was created at this time.
    kSource = 's',   // The read was made with this setting.
  };

  void Add(Kind kind, std::string_view name, std::string_view value = "");
  bool Has(Kind kind, std::string_view name, std::string_view value) const;
  bool HasName(Kind kind, std::string_view name) const;

  std::map<Kind, std::set<std::string>> digests;
};

// NCCL_ENV_VAULT_HANDOVER. Other tools copy it to other nodes and into logs, so it holds nothing
// secret. It is the same on all nodes that get the same values.
struct Note {
  std::string allocation;  // The scheduler's job.
  std::string failure;     // Why a launcher that may not stop its task has handed nothing over.
  int64_t library_version = 0;  // Of the library that --nccl named.
  bool is_rccl = false;
  Marks marks;
};

// ENV_VAULT_HANDOVER_KEY, which has what is secret or belongs to one node. DeepSpeed, Ray and Open
// MPI do not take it to other nodes.
struct NodeNote {
  std::string id;      // The launcher's, for records.
  std::string folder;  // The job folder. A pod's is named by a setting instead.
  std::string key;
  std::string origin;  // A digest of the node's name and the Note.
  bool is_shell = false;
  bool is_unheard = false;  // The launcher's warnings reached no one.
  bool is_for_mpi_rank = false;
  bool enters_container = false;
  bool is_unsettled = false;      // A launcher on another node may have pinned another version.
  bool is_below_starter = false;  // srun or mpirun has started such launchers.
  Marks marks;                    // The sources, and the values of private names.
};

std::string FormatNote(const Note& note);
std::string FormatNote(const NodeNote& note);
Result<Note> ParseNote(std::string_view text);
Result<NodeNote> ParseNodeNote(std::string_view text);

// The notes that a process has inherited.
struct HandOver {
  std::optional<Note> note;
  NodeNote node;  // Blank if it is missing, or if `note` is.
};

}  // namespace env_vault
