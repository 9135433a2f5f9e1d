// How a verb declares itself. Only main.cpp sees CLI11, whose header is slow to compile.
#pragma once

#include <memory>
#include <string>
#include <vector>

namespace CLI {
class App;
}

namespace xferprof {

// A name with dashes is an option ("-o,--output"); one without is positional ("TRACE").
class Options {
 public:
  explicit Options(CLI::App& app) : app_(app) {}

  void flag(const std::string& name, bool& value, const std::string& help);
  // `placeholder` stands for the value in the help, as in FILE.
  void optional(const std::string& name, const std::string& placeholder, std::string& value,
                const std::string& help);
  void required(const std::string& name, const std::string& placeholder, std::string& value,
                const std::string& help);
  // Required if `value` is empty; otherwise that is the default.
  void choice(const std::string& name, const std::vector<std::string>& choices, std::string& value,
              const std::string& help);
  // At least 1.
  void count(const std::string& name, int& value, const std::string& help);
  // An option that may be repeated, with one value each time.
  void repeated(const std::string& name, const std::string& placeholder, std::vector<std::string>& values,
                const std::string& help);
  // One or more values in a row.
  void list(const std::string& name, const std::string& placeholder, std::vector<std::string>& values,
            const std::string& help);
  // A program and its arguments: everything from the first positional word on.
  void command(const std::string& name, std::vector<std::string>& words, const std::string& help);

 private:
  CLI::App& app_;
};

class Verb {
 public:
  virtual ~Verb() = default;
  virtual void declare(Options& options) = 0;
  // Returns the exit status. An Error becomes one line on stderr and status 2.
  virtual int run() = 0;
};

struct VerbEntry {
  int position;  // in the help
  const char* name;
  const char* summary;
  const char* example;
  std::unique_ptr<Verb> (*make)();
};

std::vector<VerbEntry>& verbs();

// Each verb's file has one: const bool registered = register_verb<Report>(20, "report", "...", "...");
template <class V>
bool register_verb(int position, const char* name, const char* summary, const char* example) {
  verbs().push_back(
      {position, name, summary, example, []() -> std::unique_ptr<Verb> { return std::make_unique<V>(); }});
  return true;
}

}  // namespace xferprof
