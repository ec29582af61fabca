#pragma once

#include <string_view>

#include "base/result.h"

namespace env_vault {

// From here on, a signal that would end the command is only noted, so that the command can say what
// Vault holds.
void PutOffSignals();

// Asks on the terminal, and succeeds only on a yes. If stdin has been read already, the question
// goes to the controlling terminal.
Status Confirm(std::string_view question, bool stdin_is_spent);

}  // namespace env_vault
