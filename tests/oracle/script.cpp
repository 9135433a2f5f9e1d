#include "tests/oracle/script.h"

#include <algorithm>
#include <fstream>
#include <map>
#include <stdexcept>

namespace oracle {
namespace {

Step read_step(const std::string& word, std::istream& text, double host_speed) {
  static const std::map<std::string, Verb> verbs = {
      {"open", Verb::open},     {"kernel", Verb::kernel},     {"alloc", Verb::alloc}, {"free", Verb::free},
      {"upload", Verb::upload}, {"download", Verb::download}, {"start", Verb::start}, {"wait", Verb::wait},
      {"bind", Verb::bind},     {"work", Verb::work},         {"sleep", Verb::sleep}, {"spawn", Verb::spawn},
      {"join", Verb::join},     {"post", Verb::post},         {"take", Verb::take}};
  if (verbs.count(word) == 0) throw std::runtime_error("a script has no verb " + word);
  Step step{verbs.at(word)};
  if (step.verb >= Verb::upload && step.verb <= Verb::wait) text >> step.place;
  switch (step.verb) {
    case Verb::open:
      text >> step.device;
      break;
    case Verb::kernel:
      text >> step.object >> step.device >> step.kernel >> step.cu;
      break;
    case Verb::alloc:
      text >> step.object >> step.device >> step.amount;
      break;
    case Verb::upload:
    case Verb::download:
      text >> step.object >> step.amount >> step.offset_bytes;
      break;
    case Verb::start:
      text >> step.object >> step.amount;
      break;
    case Verb::bind:
      text >> step.object >> step.kernel >> step.buffers[0] >> step.buffers[1] >> step.buffers[2];
      break;
    case Verb::work:
    case Verb::sleep:
      text >> step.amount;
      step.amount = static_cast<int64_t>(static_cast<double>(step.amount) / host_speed);
      break;
    default:
      text >> step.object;
  }
  return step;
}

}  // namespace

Script::Script(const std::string& path, double host_speed) {
  std::ifstream text(path);
  for (std::string word; text >> word;) {
    if (word == "design") {
      Kernel& kernel = kernels.emplace_back();
      text >> kernel.name >> kernel.cus;
    } else if (word == "wrappers") {
      wrappers = true;
    } else if (word == "thread") {
      threads.emplace_back();
    } else {
      const Step& step = threads.at(threads.size() - 1).emplace_back(read_step(word, text, host_speed));
      devices = std::max(devices, step.device + 1);
      objects = std::max(objects, step.object + 1);
    }
  }
  if (!text.eof() || threads.empty()) throw std::runtime_error(path + " is not a script");
}

}  // namespace oracle
