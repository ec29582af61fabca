#include "compare/tag.h"

#include <gmock/gmock.h>

#include "secret/parameters.h"

namespace env_vault {
namespace {

uint32_t DigestOfValues(const Environment& values) { return Tag::Of(values, {}).digest; }

TEST(Tag, ValuesThatMeanTheSameHaveOneDigest) {
  const std::vector<std::pair<Environment, Environment>> pairs = {
      {{{"NCCL_PROTO", "LL,Simple"}}, {{"NCCL_PROTO", "^ll128"}}},
      {{{"NCCL_ALGO", "Tree,Ring"}}, {{"NCCL_ALGO", "ring,tree;allreduce:nvls"}}},
      {{{"NCCL_ALGO", "allreduce:tree"}, {"NCCL_PROTO", ""}}, {}},
      {{{"NCCL_BUFFSIZE", "0x400000"}, {"NCCL_CHUNK_SIZE", "0"}}, {}},
      {{{"NCCL_MAX_NCHANNELS", "128"}, {"NCCL_MAX_P2P_NCHANNELS", "128"}}, {}},
      {{{"NCCL_MIN_CTAS", "1"}, {"NCCL_MAX_CTAS", "100"}, {"NCCL_MIN_NCHANNELS", "1"}}, {}},
      {{{"NCCL_MIN_CTAS", "-1"}, {"NCCL_MAX_CTAS", "0"}}, {}},
      {{{"NCCL_MIN_NRINGS", "8"}}, {{"NCCL_MIN_NCHANNELS", "010"}}},
      {{{"NCCL_MIN_NRINGS", "8"}, {"NCCL_MIN_NCHANNELS", ""}}, {{"NCCL_MIN_NCHANNELS", "8"}}},
      {{{"NCCL_MAX_NRINGS", "8"}, {"NCCL_MAX_NCHANNELS", "64"}}, {}}};
  for (const auto& [one, other] : pairs)
    EXPECT_EQ(DigestOfValues(one), DigestOfValues(other)) << testing::PrintToString(one);
}

// Ranks may have different releases of the plugin. If this fails, the tag needs a new format.
TEST(Tag, ItsNumberForEachComparedNameNeverChanges) {
  Environment values;
  std::set<uint32_t> digests = {DigestOfValues({})};
  for (const Parameter& parameter : Parameters()) {
    if (!parameter.is_compared) continue;
    const std::string name(parameter.name);
    values[name] = name == "NCCL_ALGO" ? "Ring" : name == "NCCL_PROTO" ? "^LL" : "3";
    digests.insert(DigestOfValues({{name, values[name]}}));
  }
  EXPECT_EQ(digests.size(), 1 + values.size() - 2) << "all differ, but for the two older names";
  EXPECT_EQ(Tag::Of(values, {{"secret/nccl", 7}}).Encode(), 1081360820);
  EXPECT_EQ(Tag::Of({}, {}).Encode(), 0x400e3b0c);
}

TEST(Tag, NcclsOwnNumbersAndOtherFormatsAreNone) {
  for (const int32_t number : {0, 1, 2, -1, 0x3fffffff, 0x50000000, INT32_MIN + 0x40000000})
    EXPECT_FALSE(Tag::Decode(number)) << number;
}

TEST(Tag, SaysNoMoreOfAVersionThanItHolds) {
  const auto described = [](const std::vector<SecretPath>& layers) {
    return Tag::Decode(Tag::Of({}, layers).Encode()).value_or(Tag()).DescribeVersion();
  };
  EXPECT_EQ(described({}), "not read the secret");
  EXPECT_EQ(described({{"a", 99}}), "version 99 of the secret");
  EXPECT_EQ(described({{"a", 100}}), "a version of the secret that ends in 00");
  EXPECT_EQ(described({{"a", INT64_MAX}}), "a version of the secret that ends in 07");
  EXPECT_EQ(described({{"a", 0}}), "other layers, or other versions of them");
  EXPECT_EQ(described({{"a", 1}, {"b", 54}}), "other layers, or other versions of them");
  EXPECT_NE(Tag::Of({}, {{"a", 1}, {"b", 2}}).version, Tag::Of({}, {{"a", 1}, {"b", 3}}).version);
}

}  // namespace
}  // namespace env_vault
