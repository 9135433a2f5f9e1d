// Textbook hosts with round times, written as traces, whose right answers can be worked out by hand.
#pragma once

#include <gmock/gmock.h>

#include "core/analysis/advice/summary.h"
#include "core/analysis/changes/prediction.h"
#include "tests/unit/trace_builder.h"

namespace xferprof {

struct Stages {
  int iterations = 10;
  int depth = 1;
  Ns upload_ns = 2_ms;
  Ns run_ns = 5_ms;
  Ns download_ns = 1_ms;
  Ns host_ns = 0;  // after each download
  int cus = 1;
  int64_t bytes = 1'000'000;
};

// One thread with blocking transfers, which keeps `depth` iterations in flight and gives the CUs turns. It
// uploads at line 10, starts at 11, waits at 12 and downloads at 13. Returns the end of the last download.
inline Ns write_loop(TraceBuilder& host, const Stages& stages) {
  std::vector<CuId> cus(stages.cus);
  for (CuId& cu : cus) cu = host.cu("vadd");
  std::vector<Ns> free_ns(stages.cus);
  std::vector<std::pair<BufferId, BufferId>> sets(stages.depth);
  for (auto& set : sets) set = {host.buffer(stages.bytes), host.buffer(stages.bytes)};
  std::vector<const Run*> runs;
  Ns now_ns = 0;
  for (int i = 0; i < stages.iterations + stages.depth; ++i) {
    const auto [in, out] = sets[i % stages.depth];
    if (i >= stages.depth) {
      const Run& run = *runs[i - stages.depth];
      now_ns = host.at_line(12).wait(run, now_ns, std::max(now_ns, run.end_ns)).end_ns;
      now_ns = host.at_line(13).download(out, now_ns, now_ns + stages.download_ns).end_ns + stages.host_ns;
    }
    if (i >= stages.iterations) continue;
    now_ns = host.at_line(10).upload(in, now_ns, now_ns + stages.upload_ns).end_ns;
    const Ns start_ns = std::max(now_ns, free_ns[i % stages.cus]);
    const Call& start = host.at_line(11).call(CallRole::start, now_ns, now_ns);
    runs.push_back(&host.run(start, cus[i % stages.cus], start_ns, start_ns + stages.run_ns, {in}, {out}));
    free_ns[i % stages.cus] = start_ns + stages.run_ns;
  }
  return now_ns - stages.host_ns;
}

// Upload, run, wait and download, 1 ms each from `now_ns`. Returns the end.
inline Ns write_pass(TraceBuilder& host, CuId cu, BufferId in, BufferId out, Ns now_ns) {
  host.upload(in, now_ns, now_ns + 1_ms);
  host.wait(host.run(cu, now_ns + 1_ms, now_ns + 2_ms, {in}, {out}), now_ns + 1_ms, now_ns + 2_ms);
  return host.download(out, now_ns + 2_ms, now_ns + 3_ms).end_ns;
}

inline Changes pipeline_of(int depth, bool async_transfers = false) {
  Changes changes = Changes().add("pipeline", depth);
  return async_transfers ? changes.add("async_transfers") : changes;
}

inline std::vector<std::string> finding_kinds(const Summary& summary) {
  std::vector<std::string> kinds;
  kinds.reserve(summary.advice.findings.size());
  for (const Finding& finding : summary.advice.findings) kinds.push_back(finding.kind);
  return kinds;
}

inline Finding finding_of(const Summary& summary, const std::string& kind) {
  for (const Finding& finding : summary.advice.findings) {
    if (finding.kind == kind) return finding;
  }
  ADD_FAILURE() << "no finding " << kind;
  return {};
}

// That of the longest phase that has one; if none has, one of no iterations.
inline Loop loop_of(const Summary& summary) {
  return summary.main_loop() == nullptr ? Loop{} : summary.main_loop()->loop.value_or(Loop{});
}

inline std::vector<std::string> codes_of(const Remarks& remarks) {
  std::vector<std::string> codes;
  codes.reserve(remarks.size());
  for (const Remark& remark : remarks) codes.push_back(remark.code);
  return codes;
}

// Empty if it was made.
inline std::string why_declined(const Prediction& prediction) {
  return prediction.declined.value_or(Remark{}).code;
}

template <class Value = int64_t>
Value figure_of(const Remark& remark, const std::string& name) {
  for (const NamedValue& figure : remark.figures) {
    if (figure.name == name) return std::get<Value>(figure.value);
  }
  ADD_FAILURE() << remark.code << " has no figure " << name;
  return {};
}

}  // namespace xferprof
