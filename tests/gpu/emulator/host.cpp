// Holds the emulated device's memory and runs its kernels, on requests from driver.py.
//
// Each thread is a fiber. A wave runs on until all its lanes wait at a barrier, and only then does the next
// wave start, in an order that flips with each block: a missing barrier reads stale data, every time.
#define EMULATOR_HOST
#include "device.h"

#include <dlfcn.h>
#include <sys/mman.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <vector>

Index threadIdx, blockIdx, blockDim;
int WAVE;

// swapcontext costs a system call a switch, and AddressSanitizer wipes the stack's shadow on each.
extern "C" void switch_stack(void** save, void* resume);
asm(R"(.text
switch_stack:
  push %rbx; push %rbp; push %r12; push %r13; push %r14; push %r15
  mov %rsp, (%rdi); mov %rsi, %rsp
  pop %r15; pop %r14; pop %r13; pop %r12; pop %rbp; pop %rbx
  ret
)");

// The scheduler touches none of a kernel's memory, and runs for every lane at every shuffle.
#define UNCHECKED __attribute__((no_sanitize("address", "undefined")))

namespace {

// Stacks a power of two apart would all fall in the same few sets of the CPU's caches.
constexpr size_t MAX_THREADS = 1024, STACK_BYTES = (64 << 10) + 576, SAVED_REGISTERS = 6;
enum State { READY, SHUFFLING, AT_BARRIER, DONE };

struct Fiber {
  void* stack_pointer;
  State state;
  Index index;
  unsigned word;
  int mask;
};

alignas(16) char stacks[MAX_THREADS][STACK_BYTES];
Fiber fibers[MAX_THREADS], *current;
void *scheduler, *shared;
void (*kernel)(const char*);
std::string arguments;

[[noreturn]] void fail(const char* message) {
  fprintf(stderr, "%s\n", message);
  _Exit(1);
}

UNCHECKED void suspend(State state) {
  current->state = state;
  switch_stack(&current->stack_pointer, scheduler);
}

UNCHECKED void thread_main() {
  kernel(arguments.data());
  suspend(DONE);
}

// Returns the state in which all its lanes ended up.
UNCHECKED State run_wave(unsigned first, unsigned wave) {
  Fiber* lanes = fibers + first;
  while (true) {
    for (unsigned lane = 0; lane < wave; ++lane) {
      current = lanes + lane;
      threadIdx = current->index;
      if (current->state != DONE) switch_stack(&scheduler, current->stack_pointer);
    }
    unsigned words[64];
    for (unsigned lane = 0; lane < wave; ++lane) {
      if (lanes[lane].state != lanes->state) fail("Only some lanes of a wave reached a shuffle or a barrier");
      words[lane] = lanes[lane].word;
    }
    if (lanes->state != SHUFFLING) return lanes->state;
    for (unsigned lane = 0; lane < wave; ++lane) {
      if (unsigned(lanes[lane].mask) >= wave) fail("A shuffle reaches outside its wave");
      lanes[lane].word = words[lane ^ lanes[lane].mask];
    }
  }
}

UNCHECKED void run_block(unsigned wave) {
  const unsigned threads = blockDim.x * blockDim.y, waves = threads / wave;
  for (unsigned thread = 0; thread < threads; ++thread) {
    void** entry = reinterpret_cast<void**>(stacks[thread] + STACK_BYTES) - 2;
    *entry = reinterpret_cast<void*>(thread_main);
    fibers[thread] = {entry - SAVED_REGISTERS, READY, {thread % blockDim.x, thread / blockDim.x}};
  }
  for (unsigned done = 0; done < waves;) {
    done = 0;
    for (unsigned turn = 0; turn < waves; ++turn) {
      done += run_wave((blockIdx.x % 2 ? waves - 1 - turn : turn) * wave, wave) == DONE;
    }
    if (done % waves) fail("Only some waves of a block reached a barrier");
  }
}

void receive(void* into, size_t size) {
  if (fread(into, 1, size, stdin) < size) _Exit(0);
}

uint64_t number() {
  uint64_t value;
  receive(&value, sizeof value);
  return value;
}

std::string text() {
  std::string value(number(), 0);
  receive(value.data(), value.size());
  return value;
}

// All ones is a NaN in every type, so reading what nobody wrote shows.
void* poisoned(size_t size) {
  void* memory;
  if (posix_memalign(&memory, 256, size)) fail("Out of memory");
  return memset(memory, 0xff, size);
}

void launch() {
  void* library = dlopen(text().c_str(), RTLD_NOW);
  if (!library) fail(dlerror());
  const std::string variant = text();
  const auto symbol = [&](const char* name) { return dlsym(library, (name + variant).c_str()); };
  char expected[128];
  const int length = reinterpret_cast<int (*)(char*)>(symbol("signature"))(expected);
  if (text() != std::string(expected, length)) fail("The arguments do not match the kernel's parameters");
  kernel = reinterpret_cast<void (*)(const char*)>(symbol("entry"));
  const auto poison_shared = reinterpret_cast<void (*)()>(dlsym(library, "poison_shared"));
  arguments = text();

  const uint64_t wave = WAVE = number(), first = number(), blocks = number(), shared_bytes = number();
  blockDim = {unsigned(number()), unsigned(number())};
  const unsigned threads = blockDim.x * blockDim.y;
  if (threads % wave || threads > MAX_THREADS) fail("A block is not 1 to 1,024 threads in whole waves");
  for (blockIdx.x = first; blockIdx.x < blocks; ++blockIdx.x) {
    poison_shared();
    shared = poisoned(shared_bytes);
    run_block(wave);
    free(shared);
  }
}

}  // namespace

UNCHECKED void __syncthreads() { suspend(AT_BARRIER); }

void* dynamic_shared() { return shared; }

UNCHECKED unsigned shuffle_xor(unsigned word, int mask) {
  current->word = word;
  current->mask = mask;
  suspend(SHUFFLING);
  return current->word;
}

int main() {
  std::vector<void*> dense;
  std::vector<std::pair<void*, size_t>> sparse;
  while (true) {
    const uint64_t command = number();
    void* reply = nullptr;
    if (command == 'A') {
      dense.push_back(reply = poisoned(number()));
    } else if (command == 'S') {
      const size_t size = number() + 1;
      reply = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
      if (reply == MAP_FAILED) fail("Out of address space");
      madvise(reply, size, MADV_NOHUGEPAGE);
      sparse.emplace_back(reply, size);
    } else if (command == 'F') {
      for (void* memory : dense) free(memory);
      for (auto [memory, size] : sparse) munmap(memory, size);
      dense.clear();
      sparse.clear();
    } else if (command == 'W' || command == 'R') {
      char* address = reinterpret_cast<char*>(number());
      const size_t size = number();
      if (command == 'W') receive(address, size);
      else fwrite(address, 1, size, stdout);
    } else {
      launch();
    }
    fwrite(&reply, sizeof reply, 1, stdout);
    fflush(stdout);
  }
}
