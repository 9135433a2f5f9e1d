// The data that the C and C++ rewrites work on, and the check of their results.
#pragma once

#include <stdio.h>
#include <stdlib.h>

enum {
  n = 1024,                 // numbers in an item
  bytes = n * sizeof(int),  // of an item
  count = 21,               // items; no usual number of sets, or size of batch, divides it
  cus = 2,                  // of the kernel `copy`; `vadd` has one
  weight = 7                // each number in `weights`
};

static int rewrite_number;  // each has other data, so that none passes on what an earlier one left
static int added;           // what its kernels add to each number
static int uses[count];

static inline void require(int holds, const char* what) {
  if (holds) return;
  fprintf(stderr, "rewrite %d: not so: %s\n", rewrite_number, what);
  exit(1);
}

static inline int number_at(int item, int j) { return (rewrite_number * count + item) * n + j; }

static inline void fill_item(int* numbers, int item) {
  for (int j = 0; j < n; ++j) numbers[j] = number_at(item, j);
}

static inline void use_item(const int* numbers, int item) {
  for (int j = 0; j < n; ++j) require(numbers[j] == number_at(item, j) + added, "the result is right");
  ++uses[item];
}

// Runs a rewrite that must give the first `items` results, each once.
static inline void check(void (*rewrite)(void), int items, int kernels_add) {
  ++rewrite_number;
  added = kernels_add;
  rewrite();
  for (int i = 0; i < count; ++i) {
    require(uses[i] == (i < items), "each result is used once");
    uses[i] = 0;
  }
}
