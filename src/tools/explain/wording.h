#pragma once

#include <string>
#include <vector>

#include "tools/explain/verdict.h"

// The parts of records as `explain` shows them. All results are printable.
namespace env_vault {

// Gives ok, DIFFERS, UNSURE or FAULT.
std::string_view NameOf(State state);
std::string Painted(State state);

std::string DescribeLayer(const LayerSeen& layer);
std::string DescribeLayers(const std::vector<LayerSeen>& layers);

// Gives a line, or nothing if there are no names.
std::string DescribeUncompared(const std::vector<std::string_view>& names);

// Null is unset.
std::string ValueOf(const Given* given);
std::string SourceOf(const Given& given);
std::string ValueAndSource(const Given* given);
Json ValueAsJson(const Given* given);
Json SourceAsJson(const Given* given);

}  // namespace env_vault
