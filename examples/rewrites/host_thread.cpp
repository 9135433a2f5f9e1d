// The rewrites of the host's threads. They are the same in every API, so the device is left out. See xrt.cpp
// for the marks.
#include <future>
#include <mutex>
#include <vector>

#include "check.h"

namespace {

std::vector<int> prepare(int item) {
  std::vector<int> numbers(n);
  fill_item(numbers.data(), item);
  return numbers;
}
std::vector<int> on_the_device(std::vector<int> numbers) { return numbers; }
void use(const std::vector<int>& numbers, int item) { use_item(numbers.data(), item); }

void beside_the_device() {
  // [host_function]
  std::future<void> used;  // keep the half that your function is in
  auto next = std::async(std::launch::async, prepare, 0);
  for (int i = 0; i < count; ++i) {
    const auto item = next.get();
    if (i + 1 < count) next = std::async(std::launch::async, prepare, i + 1);
    const auto result = on_the_device(item);  // upload, run and download
    if (used.valid()) used.get();
    used = std::async(std::launch::async, use, result, i);
  }
  used.get();
  // [end]
}

void lock_only_what_is_shared() {
  std::mutex mutex;
  int next = 0;
  // [shared_lock]
  const auto take = [&] { const std::lock_guard held(mutex); return next++; };
  const auto work = [&] {  // each thread has buffers of its own
    for (int i = take(); i < count; i = take()) {
      const auto result = on_the_device(prepare(i));  // with no lock held
      const std::lock_guard held(mutex);
      use(result, i);
    }
  };
  // [end]
  auto other = std::async(std::launch::async, work);
  work();
  other.get();
}

}  // namespace

int main() {
  check(beside_the_device, count, 0);
  check(lock_only_what_is_shared, count, 0);
  printf("%d rewrites are right\n", rewrite_number);
}
