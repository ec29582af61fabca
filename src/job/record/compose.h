#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "job/decision.h"
#include "job/record/format.h"

// Nothing here decides anything, and nothing here takes in a value that is not public.
namespace env_vault {

// What came of an init.
struct InitOutcome {
  Duration took;
  JobLibrary library;
  const LoadResult& load;
  const Result<Decision>& applied;
  bool failed;  // The host was given an error.
  const Variables& variables;
  const Environment* next;  // The answers of the NEXT plugin, if there is one.
  bool is_again = false;
};

Record InitRecord(const InitOutcome& outcome);
Record CommunicatorRecord(const Scheduling& scheduling, const Record::Communicator& communicator);
Record FinalizeRecord(const Scheduling& scheduling,
                      const std::vector<std::string_view>& never_asked);

}  // namespace env_vault
