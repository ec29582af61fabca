// Made-up jobs whose truth is known, from their records to the verdict.

#include "base/time_text.h"
#include "support/fakes.h"
#include "tools/explain/judged_job.h"
#include "tools/explain/record_reader.h"

namespace env_vault {
namespace {

class ExplainProperty : public SeededTest {
 protected:
  enum Launcher { kTorchrun, kSrun, kMpich, kOpenMpi, kLightning, kScript, kLaunchers };
  enum Flaw { kLostRanks, kProtocol, kVersion, kLibrary, kFallBack, kSize, kFlaws };

  struct Shape {
    Launcher launcher;
    int64_t nodes;
    int64_t of_node;
    bool inherits_rank;
    bool is_old;    // Whether its records are those of 0.2.0.
    bool compares;  // Whether its NCCL records communicators.
    int64_t ranks() const { return nodes * of_node; }
  };

  int64_t Some(size_t least, size_t most) {
    return static_cast<int64_t>(least + Below(most - least + 1));
  }
  Duration Seconds(size_t least, size_t most) {
    return std::chrono::milliseconds(Some(least * 1000, most * 1000));
  }

  std::vector<Place> PlacesOf(const Shape& shape, int64_t rank, int64_t size) const {
    const char* names[] = {"RANK", "SLURM_PROCID", "PMI_RANK", "OMPI_COMM_WORLD_RANK"};
    std::vector<Place> places;
    if (shape.inherits_rank) places.push_back({"RANK", 0, 2});
    if (shape.launcher == kLightning) {
      places.push_back({"LOCAL_RANK", {}, size, rank / shape.of_node, rank % shape.of_node});
    } else if (shape.launcher != kScript) {
      places.push_back({names[shape.launcher], rank, size});
    }
    if (shape.launcher == kTorchrun && !shape.is_old)
      places.push_back({"SLURM_PROCID", rank / shape.of_node, shape.nodes});
    return places;
  }

  std::vector<Given> SettingsOf(int64_t rank, bool is_simple) {
    const char* simple[] = {"Simple", "simple", "^LL,LL128"};
    std::vector<Given> settings = {{"NCCL_PROTO", is_simple ? simple[Below(3)] : "LL"},
                                   {"NCCL_HOSTID", Concat(rank)}};
    if (OneIn(2)) settings.push_back({"NCCL_BUFFSIZE", OneIn(2) ? "0x400000" : "4194304"});
    if (OneIn(50)) settings.push_back({"NCCL_IB_TIMEOUT", "22"});
    return settings;
  }

  void Write(Record record, WallTime time) {
    record.time = FormatRfc3339(time);
    lines_.emplace_back(CompactJson(RecordAsJson(record)).view());
  }

  void WriteRank(Record record, const Shape& shape, WallTime end) {
    const WallTime start = now_ + Seconds(0, 3);
    Write(record, start);
    if (OneIn(30)) {
      record.is_again = !shape.is_old;
      // 0.2.0 gives no way to tell this from a container that has restarted.
      if (record.is_again) Write(record, start + 1s);
    }
    record.event = Record::kCommunicator;
    if (!record.communicator.id.empty()) Write(record, start + 2s);
    record.event = Record::kFinalize;
    if (!OneIn(4)) Write(record, end);
  }

  void WriteRun(const Shape& shape, Record record, const std::vector<int64_t>& restarts) {
    const int64_t ranks = shape.ranks();
    const auto flaw = static_cast<Flaw>(ranks > 1 && OneIn(5) ? Below(kFlaws) : size_t{kFlaws});
    // Nothing tells two runs from one if each lost just the other's ranks. So rank 0 is never lost.
    const int64_t odd = Some(flaw == kLostRanks ? 1 : 0, ranks - 1);
    const int64_t first_parent = last_pid_ + 1;
    last_pid_ += shape.nodes;
    const bool loses_many = OneIn(3);
    const bool is_simple = OneIn(2);
    const int64_t version = Some(1, 2);
    is_broken_ |= flaw != kFlaws;
    // A run that lacks a rank waits for it until its time-out.
    const WallTime end = now_ + (flaw == kLostRanks ? Seconds(620, 1800) : Seconds(10, 900));
    for (int64_t rank = 0; rank < ranks; ++rank) {
      const auto has = [&](Flaw one) { return flaw == one && rank == odd; };
      if (has(kLostRanks) || (flaw == kLostRanks && loses_many && rank != 0 && OneIn(2))) continue;
      const int64_t node = rank / shape.of_node;
      record.host = Concat("n", node);
      record.pid = ++last_pid_;
      if (!shape.is_old) record.parent = first_parent + node;
      if (shape.compares && flaw != kLostRanks && flaw != kSize)
        record.communicator = {Concat(first_parent), rank, ranks, "agree"};
      if (shape.launcher == kTorchrun) record.restart = restarts[node];
      record.places = PlacesOf(shape, rank, has(kSize) ? 2 * ranks : ranks);
      record.library = has(kLibrary) ? "nccl 2.29.3" : "nccl 2.32.3";
      record.outcome = has(kFallBack) ? kFellBack : kLoaded;
      record.layers = {{"secret/nccl", has(kVersion) ? 9 : version, "", "secret"}};
      record.settings = SettingsOf(rank, is_simple != has(kProtocol));
      WriteRank(record, shape, end);
    }
    now_ = end + Seconds(1, 60);
  }

  void WriteLaunches() {
    const auto launcher = static_cast<Launcher>(Below(kLaunchers));
    const bool is_script = launcher == kScript;
    const bool is_old = launcher < kLightning && OneIn(8);
    const Shape shape{launcher,
                      is_script ? 1 : Some(1, 3),
                      is_script ? 1 : Some(2, 4),
                      !is_old && launcher > kTorchrun && launcher < kLightning && OneIn(4),
                      is_old,
                      !is_old && !OneIn(8)};
    for (int64_t reruns = Some(1, 3); reruns > 0; --reruns) {
      Record record{.job = "j", .digest = "d"};
      if (launcher == kSrun) record.step = ++last_step_;
      if (launcher == kOpenMpi) record.mpi_job = Concat(++last_step_);
      if (launcher == kTorchrun) record.requeue = 0;
      std::vector<int64_t> restarts(shape.nodes);
      do {
        WriteRun(shape, record, restarts);
        ++restarts[Below(restarts.size())];
      } while (launcher == kTorchrun && OneIn(2));
    }
  }

  // Cuts off the start or the end of some lines.
  void Damage() {
    for (size_t at = Below(lines_.size()); at < lines_.size(); at += 1 + Below(20)) {
      const size_t cut = 20 + Below(100);
      lines_[at] = OneIn(2) ? lines_[at].substr(0, cut) : lines_[at].substr(cut);
    }
  }

  // Gives nothing if no record is whole.
  std::optional<State> JudgeNewJob(bool is_damaged) {
    lines_.clear();
    is_broken_ = false;
    for (int64_t count = Some(1, 2); count > 0; --count) WriteLaunches();
    if (is_damaged) Damage();
    for (size_t at = 0; at < lines_.size(); ++at) std::swap(lines_[at], lines_[Below(at + 1)]);
    Archive archive;
    RecordReader reader(archive, {});
    for (const std::string& line : lines_) reader.ReadLine(line);
    JobRecords& records = archive.jobs()["j"];
    if (records.processes.empty()) return std::nullopt;
    const JudgedJob job = JudgedJob::Of("j", std::move(records), reader.LostOf("j"));
    return job.Worst().state;
  }

  std::vector<std::string> lines_;
  bool is_broken_ = false;

 private:
  WallTime now_ = *ParseRfc3339("2026-01-01T00:00:00Z");
  int64_t last_pid_ = 1;
  int64_t last_step_ = 0;
};

TEST_F(ExplainProperty, NeverPassesABrokenJobNorFaultsASoundOne) {
  std::map<State, int> of_whole_records;
  for (int job = 0; job < 1000; ++job) {
    const bool is_damaged = job % 4 == 0;
    const std::optional<State> state = JudgeNewJob(is_damaged);
    if (!state) continue;
    ASSERT_TRUE(is_broken_ ? !Passes(*state) : *state != State::kFault) << "job " << job << "\n"
                                                                        << Join(lines_, "\n");
    if (!is_damaged) ++of_whole_records[*state];
  }
  // UNSURE would always be right.
  EXPECT_LT(of_whole_records[State::kUnsure], 150);
  for (const State state : {State::kOk, State::kDiffers, State::kFault})
    EXPECT_GT(of_whole_records[state], 50);
}

}  // namespace
}  // namespace env_vault
