#pragma once

namespace env_vault {

// A command that is given no --nccl cannot know which library the job will use.
enum class Library { kUnknown, kNccl, kRccl };

// Tells them apart by what they export, since either may be installed under any file name.
Library LibraryOf(void* handle);

// Gives the library that holds this code.
Library LibraryAt(const void* code);

}  // namespace env_vault
