#include "mirror/mirror_writer.h"
#include "support/fakes.h"

namespace env_vault {
namespace {

using std::chrono::seconds;

class SetClock : public Clock {
 public:
  Duration Monotonic() const override { return monotonic += step; }
  WallTime Now() const override { return now; }
  void Sleep(Duration duration) override { monotonic += duration; }

  WallTime now{seconds(1'000'000)};
  Duration step{};  // The time that passes between two looks.
  mutable Duration monotonic{};
};

class MirrorFolder : public SeededTest {
 protected:
  Status Add(std::vector<Layer>& layers, Duration delay) {
    Result<MirrorWriter> writer = MirrorWriter::Open(folder.path(), clock);
    return writer.ok() ? writer->Add(layers, delay) : writer.error();
  }

  Layer Version(int64_t number) {
    return {.path = {"secret/nccl", number},
            .created = WallTime(seconds(++made)),
            .mount = "secret",
            .name = "secret/nccl"};
  }

  test_support::TempDir folder;
  SetClock clock;
  int made = 0;
};

TEST_F(MirrorFolder, SearchAgreesWithAScanAfterAnyHistory) {
  std::vector<Copy> all;
  for (int64_t version = 0; all.size() < 80;) {
    clock.now += seconds(Below(40)) - seconds(3);
    if (Below(15) == 0) version = 0;
    std::vector<Layer> layers;
    for (size_t count = all.empty() ? 1 : 1 + Below(3); count > 0; --count)
      layers.push_back(Version(version += 1 + static_cast<int64_t>(Below(2))));
    ASSERT_TRUE(Add(layers, seconds(Below(10) == 0 ? 300 : 30)).ok());
    for (const Layer& layer : layers) all.push_back({layer});
  }
  const Result<Mirror> mirror = Mirror::Open(folder.path());
  ASSERT_TRUE(mirror.ok());
  const auto expect_same = [&](const Mirror::Test& is_early, const Mirror::Test& fits) {
    const auto found = mirror->Search(mirror->index().front(), is_early, fits);
    ASSERT_TRUE(found.ok());
    const auto scanned = std::find_if(all.rbegin(), all.rend(), fits);
    EXPECT_EQ(found->value_or(Layer()).created,
              scanned == all.rend() ? std::nullopt : scanned->layer.created);
  };
  for (WallTime time{seconds(999'990)}; time < clock.now + seconds(400); time += seconds(7)) {
    const auto counts = [&](const Copy& copy) { return copy.layer.counts_from <= time; };
    expect_same(counts, counts);
  }
  for (int64_t pin = 1; pin < 100; ++pin) {
    expect_same([&](const Copy& copy) { return copy.layer.path.version <= pin; },
                [&](const Copy& copy) { return copy.layer.path.version == pin; });
  }
}

TEST_F(MirrorFolder, ASearchReadsFewFiles) {
  std::vector<Layer> layers;
  for (int64_t version = 1; version <= 128; ++version) layers.push_back(Version(version));
  ASSERT_TRUE(Add(layers, {}).ok());
  const Result<Mirror> mirror = Mirror::Open(folder.path());
  ASSERT_TRUE(mirror.ok());
  for (int64_t pin = 1; pin <= 128; ++pin) {
    int reads = 0;
    const auto is_early = [&](const Copy& copy) {
      ++reads;
      return copy.layer.path.version <= pin;
    };
    ASSERT_TRUE(mirror->Search(mirror->index().front(), is_early, [](auto&) { return true; }).ok());
    EXPECT_LE(reads, pin == 128 ? 1 : 14) << pin;
  }
}

TEST_F(MirrorFolder, AWriterThatUsesUpTheDelayPublishesNothing) {
  std::vector<Layer> layers = {Version(1)};
  clock.step = seconds(31);
  const Status added = Add(layers, seconds(90));
  ASSERT_FALSE(added.ok());
  EXPECT_THAT(added.error().message, testing::HasSubstr("so slow"));
  EXPECT_THAT(Mirror::Open(folder.path())->index(), testing::IsEmpty());
  clock.step = seconds(29);
  EXPECT_TRUE(Add(layers, seconds(90)).ok());
}

TEST_F(MirrorFolder, AWriterDoesNotWaitForEverOnAnother) {
  const Result<MirrorWriter> first = MirrorWriter::Open(folder.path(), clock);
  const Result<MirrorWriter> second = MirrorWriter::Open(folder.path(), clock);
  ASSERT_TRUE(first.ok());
  ASSERT_FALSE(second.ok());
  EXPECT_THAT(second.error().message, testing::HasSubstr("another sync"));
}

}  // namespace
}  // namespace env_vault
