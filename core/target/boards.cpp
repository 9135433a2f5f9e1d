#include "core/target/boards.h"

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>
#include <set>

#include "core/common/embedded_file.h"
#include "core/common/error.h"
#include "core/common/strings.h"
#include "core/common/text.h"
#include "core/common/units.h"

namespace xferprof {

const std::vector<EmbeddedFile>& board_files();

namespace {

using BoardJson = nlohmann::json;
using ParseFigure = double (*)(const BoardJson&);

constexpr std::string_view kBoardExtension = ".json";
constexpr std::streamsize kLargestBoardFileBytes = 1 << 20;

std::string text_of(const BoardJson& value) {
  return value.is_string() ? value.get<std::string>() : value.dump();
}

double time_ns(const BoardJson& value) { return static_cast<double>(parse_duration_ns(text_of(value))); }
double bytes_per_ns(const BoardJson& value) {
  const double rate = parse_rate(text_of(value));
  if (!(rate > 0)) fail("a rate must be above zero");
  return rate / 1e9;
}
double share(const BoardJson& value) {
  if (!value.is_number() || value < 0 || value > 1) fail("give a number from 0 to 1");
  return value.get<double>();
}

// An object of the file, which knows its own key for messages.
class BoardObject {
 public:
  BoardObject(const BoardJson& json, std::string path, const std::set<std::string>& keys)
      : json_(json), path_(std::move(path)) {
    if (!json.is_object()) fail("{}give an object, in braces", prefix(""));
    for (const auto& item : json.items()) {
      if (keys.count(item.key()) > 0) continue;
      std::string known;
      for (const std::string& key : keys) known += (known.empty() ? "" : ", ") + key;
      fail("{}no key is called '{}': there are {}", prefix(""), printable(item.key()), known);
    }
  }

  bool has(const std::string& key) const { return json_.contains(key); }
  BoardObject object(const std::string& key, const std::set<std::string>& keys) const {
    return {json_.at(key), below(key), keys};
  }
  // Puts the key into the message of what `parse` throws.
  template <class Parse>
  auto read(const std::string& key, Parse parse) const {
    if (!has(key)) fail("{}it is missing", prefix(key));
    try {
      return parse(json_.at(key));
    } catch (const Error& error) {
      fail("{}{}", prefix(key), error.what());
    }
  }
  bool flag(const std::string& key) const {
    return has(key) && read(key, [](const BoardJson& value) {
             if (!value.is_boolean()) fail("give true or false");
             return value.get<bool>();
           });
  }

  // A figure is `published` if it has a source. Without one it is assumed, and needs a range.
  std::optional<Cost> cost(const std::string& key, ParseFigure parse) const {
    if (!has(key)) return std::nullopt;
    const BoardObject figure = object(key, {"likely", "low", "high", "source", "note"});
    const bool published = figure.has("source") && !figure.read("source", text_of).empty();
    if (!published && !(figure.has("low") && figure.has("high")))
      fail("{}a figure without a source needs low and high", prefix(key));
    const double likely = figure.read("likely", parse);
    const Cost cost = {figure.has("low") ? figure.read("low", parse) : likely, likely,
                       figure.has("high") ? figure.read("high", parse) : likely,
                       published ? Source::published : Source::assumed};
    if (cost.low > likely || cost.high < likely) fail("{}likely must lie between low and high", prefix(key));
    return cost;
  }

 private:
  std::string below(const std::string& key) const {
    return path_ + (path_.empty() || key.empty() ? "" : ".") + key;
  }
  std::string prefix(const std::string& key) const { return below(key).empty() ? "" : below(key) + ": "; }

  const BoardJson& json_;
  std::string path_;
};

Platform::Link link_in(const BoardObject& board, const std::string& key, Platform::Link link) {
  if (!board.has(key)) return link;
  const BoardObject direction = board.object(key, {"latency", "rate"});
  return {direction.cost("latency", time_ns).value_or(link.latency_ns),
          direction.cost("rate", bytes_per_ns).value_or(link.bytes_per_ns)};
}

std::vector<std::string> bank_names(const BoardJson& value) {
  const auto is_name = [](const BoardJson& name) { return name.is_string(); };
  if (!value.is_array() || value.empty() || !std::all_of(value.begin(), value.end(), is_name))
    fail(R"(give a list of what its banks' names begin with, as in ["DDR", "bank"])");
  return value.get<std::vector<std::string>>();
}

int64_t above_zero(int64_t number) {
  if (number <= 0) fail("give a whole number above zero");
  return number;
}

std::vector<BoardMemory> memories_in(const BoardJson& list) {
  if (!list.is_array()) fail("give a list, in brackets");
  std::vector<BoardMemory> memories;
  for (const BoardJson& each : list) {
    const BoardObject memory(each, "", {"names", "banks", "bank_size", "joins_banks", "source", "note"});
    memories.push_back(
        {memory.read("names", bank_names),
         memory.read("banks",
                     [](const BoardJson& value) {
                       return above_zero(value.is_number_integer() ? value.get<int64_t>() : 0);
                     }),
         memory.read("bank_size",
                     [](const BoardJson& value) { return above_zero(parse_bytes(text_of(value))); }),
         memory.flag("joins_banks")});
  }
  return memories;
}

Board board_in(const BoardJson& json) {
  const BoardObject file(
      json, "",
      {"name", "shared_memory", "upload", "download", "dispatch", "link_slowdown", "memories", "note"});
  Board board = {printable(file.read("name", text_of)), file.flag("shared_memory")};
  const Platform::Link usual_link = board.shared_memory ? usual::kCacheSync : LinkModel().h2d;
  board.link = {link_in(file, "upload", usual_link), link_in(file, "download", usual_link)};
  const bool published = board.link.h2d.bytes_per_ns.source == Source::published &&
                         board.link.d2h.bytes_per_ns.source == Source::published;
  board.link.source =
      fmt::format("{} rates of the {}", published ? "published" : "at least partly assumed", board.name);
  board.dispatch_ns = file.cost("dispatch", time_ns);
  board.link_slowdown = file.cost("link_slowdown", share);
  if (file.has("memories")) board.memories = file.read("memories", memories_in);
  return board;
}

Board parse_board(std::string_view text, const std::string& label) {
  try {
    return board_in(BoardJson::parse(text, nullptr, true, true));
  } catch (const BoardJson::exception& error) {
    const std::string_view cause = error.what();
    fail("{} is not JSON: {}", label, printable(cause.substr(cause.find("] ") + 2)));
  } catch (const Error& error) {
    fail("{}: {}", label, error.what());
  }
}

Board read_board_file(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  std::string text(kLargestBoardFileBytes, '\0');
  if (!file.read(text.data(), kLargestBoardFileBytes).eof())
    fail("cannot read the board {}: {}", path, file ? "it has over 1 MB" : std::strerror(errno));
  text.resize(file.gcount());
  return parse_board(text, path);
}

std::string lower_case(std::string text) {
  for (char& letter : text) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return text;
}

}  // namespace

Board find_board(const std::string& name) {
  namespace fs = std::filesystem;
  if (lower_case(fs::path(name).extension()) == kBoardExtension || contains_text(name, "/"))
    return read_board_file(name);
  std::set<std::string> names;
  const auto is_wanted = [&](const fs::path& file) {
    if (file.extension() != kBoardExtension) return false;
    names.insert(file.stem());
    return lower_case(file.stem()) == lower_case(name);
  };
  const char* folders = std::getenv("XFERPROF_BOARDS");
  for (const std::string_view folder : split_text(folders == nullptr ? "" : folders, ':')) {
    std::error_code ignored;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
      if (is_wanted(entry.path())) return read_board_file(entry.path());
    }
  }
  for (const EmbeddedFile& file : board_files()) {
    if (is_wanted(file.name)) return parse_board(file.contents, std::string(file.name));
  }
  std::string choices;
  for (const std::string& each : names) choices += each + ", ";
  fail("no board is called '{}': there are {}or give a .json file of your own", printable(name),
       printable(choices));
}

}  // namespace xferprof
