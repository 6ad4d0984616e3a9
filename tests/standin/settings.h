// The environment variables that both stand-in libraries read.
#pragma once
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <string>

namespace {

constexpr int NO_GPU = -1;

size_t setting(const char *name, size_t otherwise) {
  const char *text = std::getenv(name);
  return text ? std::strtoull(text, nullptr, 0) : otherwise;
}
size_t memory_bytes() { return setting("STANDIN_MEMORY_MIB", 2048) << 20; }

std::string model() {
  const char *text = std::getenv("STANDIN_NAME");
  std::string name = text ? text : "Stand-in GPU";
  std::replace(name.begin(), name.end(), '_', ' ');
  return name;
}

bool afflicted(int gpu) { return (int)setting("STANDIN_FAULT_GPU", gpu) == gpu; }

bool fault_is(const char *function, const char *kind, int gpu) {
  static const char *fault = std::getenv("STANDIN_FAULT");
  return fault && afflicted(gpu) && fault == std::string(function) + kind;
}

// Whether the call is to fail, unless it hangs or crashes here.
bool faulty(const char *function, int gpu) {
  while (fault_is(function, ":hang", gpu)) pause();
  if (fault_is(function, ":crash", gpu)) std::raise(SIGABRT);
  if (fault_is(function, ":killed", gpu)) std::raise(SIGKILL);
  if (fault_is(function, ":slow", gpu)) sleep(3);
  return fault_is(function, ":fail", gpu);
}

}  // namespace
