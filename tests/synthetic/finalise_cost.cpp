// Copies a trace, and prints how many processor seconds writing its rows took and how many finalising them
// did.
#include <ctime>
#include <iostream>

#include "core/analysis/finalise.h"
#include "core/common/error.h"

namespace xferprof {
namespace {

template <class Work>
double seconds_of(Work work) {
  const std::clock_t start = std::clock();
  work();
  return static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
}

// Reading is left out of the time.
template <class Row>
double copy_rows(const TraceReader& source, TraceWriter& writer) {
  constexpr size_t kRowsAtOnce = 4096;
  double seconds = 0;
  std::vector<Row> rows;
  const auto write = [&] {
    seconds += seconds_of([&] {
      for (const Row& row : rows) writer.add(row);
    });
    rows.clear();
  };
  source.for_each<Row>({}, Order::stored, [&](const Row& row) {
    rows.push_back(row);
    if (rows.size() == kRowsAtOnce) write();
  });
  write();
  return seconds;
}

void time_finalising(const std::vector<std::string>& words) {
  if (words.size() != 2) fail("usage: finalise_cost TRACE SCRATCH");
  const TraceReader source(words[0]);
  TraceWriter writer(OutputFile(words[1], Overwrite::no), "captured");
  writer.catalog() = source.catalog();
  const double writing = copy_rows<Transfer>(source, writer) + copy_rows<Run>(source, writer) +
                         copy_rows<Call>(source, writer) + copy_rows<RunArg>(source, writer) +
                         copy_rows<Dependency>(source, writer) + copy_rows<Buffer>(source, writer);
  std::cout << writing << " " << seconds_of([&] { finalise(writer); }) << "\n";
}

}  // namespace
}  // namespace xferprof

int main(int argc, char** argv) {
  try {
    xferprof::time_finalising({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::cerr << error.what() << "\n";
    return 2;
  }
}
