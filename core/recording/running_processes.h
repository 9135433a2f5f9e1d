// Finds the processes of a recording that have not ended, in whichever pid namespace they are.
#pragma once

#include <string>
#include <vector>

namespace xferprof {

// The processes that have written to a journal and still may, and with `with_recorder` the one that means to
// finish it. They are numbered as /proc numbers them, and this process is among them if it is one.
std::vector<int> live_processes(const std::string& journal, bool with_recorder);

// The other processes that have written to it, and those that would as soon as they used a device.
std::vector<int> processes_left_behind(const std::string& journal);

int own_number_in_proc();
bool is_running(int pid);
// The name of its program; empty if it is gone.
std::string name_of_process(int pid);

}  // namespace xferprof
