// Parses the command line and runs the verb.
#include <CLI/CLI.hpp>
#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>

#include "cli/manual.h"
#include "cli/verb.h"
#include "core/common/error.h"
#include "core/common/interruption.h"
#include "core/common/progress.h"
#include "core/common/text.h"
#include "core/common/version.h"

namespace xferprof {

std::vector<VerbEntry>& verbs() {
  static std::vector<VerbEntry> entries;
  return entries;
}

// What follows `run` from "--" on, which CLI11 never sees: it would hand those words back to the main
// command.
static std::vector<std::string>& words_from_dashes() {
  static std::vector<std::string> words;
  return words;
}

void Options::flag(const std::string& name, bool& value, const std::string& help) {
  app_.add_flag(name, value, help);
}

void Options::optional(const std::string& name, const std::string& placeholder, std::string& value,
                       const std::string& help) {
  app_.add_option(name, value, help)->type_name(placeholder);
}

void Options::required(const std::string& name, const std::string& placeholder, std::string& value,
                       const std::string& help) {
  app_.add_option(name, value, help)->type_name(placeholder)->required();
}

void Options::choice(const std::string& name, const std::vector<std::string>& choices, std::string& value,
                     const std::string& help) {
  app_.add_option(name, value, help)
      ->type_name("")
      ->check(CLI::IsMember(choices))
      ->default_str(value)
      ->required(value.empty());
}

void Options::count(const std::string& name, int& value, const std::string& help) {
  app_.add_option(name, value, help)->type_name("N")->check(CLI::Range(1, 1'000'000).description(""));
}

void Options::repeated(const std::string& name, const std::string& placeholder,
                       std::vector<std::string>& values, const std::string& help) {
  app_.add_option(name, values, help)->type_name(placeholder)->allow_extra_args(false);
}

void Options::list(const std::string& name, const std::string& placeholder, std::vector<std::string>& values,
                   const std::string& help) {
  app_.add_option(name, values, help)->type_name(placeholder)->required();
}

void Options::command(const std::string& name, std::vector<std::string>& words, const std::string& help) {
  // CLI11 would take "[a,b]" apart, so the words are not given to it as values.
  app_.prefix_command()->footer(name + " ARGS...  " + help)->final_callback([&app = app_, &words] {
    words = app.remaining();
    const std::vector<std::string>& rest = words_from_dashes();
    words.insert(words.end(), rest.begin() + (words.empty() && !rest.empty() ? 1 : 0), rest.end());
  });
}

namespace {

constexpr int kBadInput = 2;

VerbManual manual_of(const VerbEntry& entry, const CLI::App& command) {
  VerbManual manual{entry.name, entry.summary, entry.example, {}, command.get_prefix_command()};
  for (const CLI::Option* option : command.get_options()) {
    if (option == command.get_help_ptr() || option->get_group().empty()) continue;
    OptionManual& described = manual.options.emplace_back();
    for (const std::string& name : option->get_snames()) described.names.push_back("-" + name);
    for (const std::string& name : option->get_lnames()) described.names.push_back("--" + name);
    if (described.names.empty()) described.names.push_back(option->get_name());
    // A choice's type is shown as {a,b}.
    const std::string type = option->get_expected_max() == 0 ? "" : option->get_type_name();
    if (const size_t open = type.find('{'); open != std::string::npos) {
      described.choices = CLI::detail::split(type.substr(open + 1, type.size() - open - 2), ',');
    } else {
      described.placeholder = type;
    }
    described.help = option->get_description();
    described.required = option->get_required();
    described.several = option->get_expected_max() > 1;
  }
  return manual;
}

int run_command_line(int argc, char** argv) {
  CLI::App app(
      "Records an FPGA host program, and says how much transfer time hides behind compute.\n\n"
      "Example: xferprof run -- ./host design.xclbin\n",
      "xferprof");
  app.set_version_flag("--version", std::string("xferprof ") + version());
  app.require_subcommand(0, 1);
  std::string manuals_prefix;  // for the build, and so not in the help
  app.add_option("--write-manuals", manuals_prefix)->group("");
  std::sort(verbs().begin(), verbs().end(),
            [](const auto& a, const auto& b) { return a.position < b.position; });

  std::vector<std::pair<CLI::App*, std::unique_ptr<Verb>>> commands;
  for (const VerbEntry& entry : verbs()) {
    CLI::App* command = app.add_subcommand(entry.name, entry.summary)->group("Commands");
    command->preparse_callback([command, &entry](size_t) {
      command->description(fmt::format("{}\n\nExample: {}\n", entry.summary, entry.example));
    });
    Options options(*command);
    commands.emplace_back(command, entry.make()).second->declare(options);
  }

  if (argc > 1 && std::strcmp(argv[1], "run") == 0) {
    char** const dashes =
        std::find_if(argv, argv + argc, [](const char* word) { return std::strcmp(word, "--") == 0; });
    words_from_dashes().assign(dashes, argv + argc);
    argc = static_cast<int>(dashes - argv);
  }
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    const auto chosen = app.get_subcommands();
    fail("{} (see `xferprof {}--help`)", error.what(), chosen.empty() ? "" : chosen[0]->get_name() + " ");
  }
  if (!manuals_prefix.empty()) {
    std::vector<VerbManual> manuals;
    for (size_t i = 0; i < commands.size(); ++i) manuals.push_back(manual_of(verbs()[i], *commands[i].first));
    write_manuals(manuals, manuals_prefix);
    return 0;
  }
  for (const auto& [command, verb] : commands) {
    if (!command->parsed()) continue;
    const int status = verb->run();
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0)
      fail("cannot write the output: {}", std::strerror(errno));
    return status;
  }
  std::fputs(app.help().c_str(), stderr);
  return kBadInput;
}

}  // namespace
}  // namespace xferprof

int main(int argc, char** argv) {
  try {
    xferprof::handle_interruptions();
    xferprof::Progress::enable(true);
    return xferprof::run_command_line(argc, argv);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "xferprof: %s\n", xferprof::printable(error.what()).c_str());
    return xferprof::kBadInput;
  }
}
