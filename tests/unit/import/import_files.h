// Imports small files written out in a test, and shows the rows as lines that can be checked by eye.
#pragma once

#include <fstream>

#include "core/common/error.h"
#include "core/import/import.h"
#include "tests/unit/scratch_folder.h"

namespace xferprof {

using Lines = std::vector<std::string>;

class ImportedFiles {
 public:
  ImportedFiles& file(const std::string& name, const std::string& contents) {
    std::ofstream(folder_ / name, std::ios::binary) << contents;
    return *this;
  }

  Lines rows(const std::string& sql) const {
    ScratchFolder output;
    TraceWriter writer(OutputFile(output / "trace.db", Overwrite::no), "imported");
    write_vendor_run(read_vendor_run({folder_.path()}), writer);
    writer.commit();
    Statement statement(TraceReader(output / "trace.db").database(), sql);
    Lines lines;
    while (statement.step()) lines.emplace_back(statement.text(0));
    return lines;
  }

  // Times are in us.
  Lines transfers() const {
    return rows(
        "select printf('%s %s %s %s %d-%d', kind, direction, ifnull(bytes, '?'), ifnull(bank, '?'), "
        "start_ns / 1000, end_ns / 1000) from transfers order by start_ns");
  }
  Lines runs() const {
    return rows(
        "select printf('%s %d %d-%d %s', coalesce(cu, kernel, '?'), submit_ns / 1000, start_ns / 1000, "
        "end_ns / 1000, ifnull(end_timing, status)) from runs order by id");
  }
  Lines warnings() const { return rows("select message from diagnostics where severity = 'warning'"); }

  // The message, without the folder.
  std::string error() const {
    try {
      runs();
    } catch (const Error& error) {
      std::string text = error.what();
      for (size_t at; (at = text.find(folder_ / "")) != std::string::npos;)
        text.erase(at, (folder_ / "").size());
      return text;
    }
    return "no error";
  }

  std::string path(const std::string& name) const { return folder_ / name; }

 private:
  ScratchFolder folder_;
};

inline std::string sectioned(const std::string& structure, const std::string& events, int pid = 7) {
  return fmt::format(
      "HEADER\nVTF File "
      "Version,1.1\nPID,{}\nResolution,ms\n{}\nMAPPING\n1,DDR[0]\n2,scale\n3,scale_1\n4,clFinish\n"
      "5,xrt::run::start\n6,xrt::run::wait\n7,xrt::bo::sync\n8,a frame, or "
      "\"two\"\n9,xclSyncBO\n\nEVENTS\n{}\n"
      "DEPENDENCIES\n\n",
      pid, structure, events);
}

inline std::string opencl_trace(const std::string& events, int pid = 7) {
  return sectioned("STRUCTURE\nDynamic_Row_Summary,6,card:design:scale,Kernel Enqueue\n", events, pid);
}

inline std::string native_trace(const std::string& events) {
  return sectioned("STRUCTURE\nDynamic_Row,2,Reads,x\nDynamic_Row,3,Writes,x\n", events);
}

// CU number N has row N.
inline std::string device_trace(int cus, const std::string& events, const std::string& target = "System Run",
                                int card = 1) {
  std::string structure = fmt::format(
      "TraceID,{}\nPlatform,card\nTarget,{}\nSTRUCTURE\nGroup_Start,card\nGroup_Start,design.xclbin\n", card,
      target);
  for (int cu = 1; cu <= cus; ++cu) {
    structure += fmt::format(
        "Group_Start,Compute Unit scale_{0},Activity in accelerator scale:scale_{0}\n"
        "Dynamic_Row_Summary,{0},Executions,x\nGroup_End,scale_{0}\n",
        cu);
  }
  return sectioned(structure, events);
}

// The two lines of an event, with ids `id` and `id + 1`. Times are in us.
inline std::string span(int id, int start_us, int end_us, int row, const std::string& type,
                        const std::string& payload) {
  return fmt::format("{0},0,{1:.6f},{3},{4},{5}\n{6},{0},{2:.6f},{3},{4}\n", id, start_us / 1e3, end_us / 1e3,
                     row, type, payload, id + 1);
}

inline std::string enqueue(int id, int start_us, int end_us) {
  return span(id, start_us, end_us, 6, "KERNEL_ENQUEUE", "2,0,1,0");
}

}  // namespace xferprof
