// Runs a program so that it, its terminal and whoever signals it behave as if nothing stood between.
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace xferprof {

struct ChildOptions {
  std::string path;
  std::vector<std::string> arguments;
  std::vector<std::pair<std::string, std::string>> environment;  // on top of ours
  // XRT's emulation libraries signal their whole process group, which would end the user's shell.
  bool own_process_group = false;
  // Asked again and again once the program has ended, until it says no or a signal comes.
  std::function<bool()> has_left_work_behind = [] { return false; };
};

// Returns its exit status, or 128 and its signal. Throws Error if it could not be started.
int run_child(const ChildOptions& options, const std::function<void(int pid)>& started);

}  // namespace xferprof
