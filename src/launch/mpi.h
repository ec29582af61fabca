#pragma once

#include "launch/plan.h"

// Over ssh, Open MPI gives a rank on another node only the variables that start with OMPI_. So one
// of those, the carrier, takes the user's variables and the pin to that rank's launcher.
namespace env_vault {

bool IsOpenMpiRank(const Environment& process);

void AddCarrier(LaunchPlan& plan);

// Adds what the carrier holds, if nothing else of its hand-over has arrived.
void UnpackCarrier(Environment& process);

}  // namespace env_vault
