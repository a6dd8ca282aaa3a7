// Runs a grid on one core. Each thread of a block is a coroutine, which runs until it must wait for others.

#include <ucontext.h>

#include <cstdint>
#include <memory>

namespace {

constexpr unsigned MOST_THREADS = 1024, STACK_BYTES = 1 << 18;
enum Outcome { FINISHED, STUCK, OUTSIDE_MASK };

struct Barrier { unsigned arrived, round; };
struct Thread {
  ucontext_t context;
  bool done;
  uint64_t offered;
  Barrier barrier;  // Of the lanes of a mask whose lowest this is.
};

Thread threads[MOST_THREADS];
const std::unique_ptr<char[]> stacks(new char[MOST_THREADS * STACK_BYTES]);
ucontext_t scheduler;
Barrier block_barrier;
unsigned block_size;
bool progressed;
Outcome outcome;
void (*kernel)(void**);
void** arguments;

}  // namespace

extern "C" {

struct { unsigned x; } threadIdx, blockIdx;

static void pause_thread() { swapcontext(&threads[threadIdx.x].context, &scheduler); }

void switch_threads() {
  progressed = true;
  pause_thread();
}

static void meet(Barrier& barrier, unsigned count) {
  const unsigned round = barrier.round;
  progressed = true;
  if (++barrier.arrived == count) barrier = {0, round + 1};
  while (barrier.round == round) pause_thread();
}

void __syncthreads() { meet(block_barrier, block_size); }

unsigned long long exchange(unsigned mask, unsigned long long mine, int distance) {
  const unsigned lane = threadIdx.x % 32, other = lane ^ distance;
  if (!(mask >> lane & 1) || other > 31 || !(mask >> other & 1)) {
    outcome = OUTSIDE_MASK;
    pause_thread();
  }
  Thread* const warp = threads + (threadIdx.x - lane);
  Barrier& barrier = warp[__builtin_ctz(mask)].barrier;
  warp[lane].offered = mine;
  meet(barrier, __builtin_popcount(mask));
  const uint64_t theirs = warp[other].offered;
  meet(barrier, __builtin_popcount(mask));
  return theirs;
}

static void start_thread() {
  kernel(arguments);
  threads[threadIdx.x].done = progressed = true;
}

static void run_block() {
  block_barrier = {};
  for (unsigned n = 0; n < block_size; n++) {
    Thread& thread = threads[n];
    thread.done = false;
    thread.barrier = {};
    getcontext(&thread.context);
    thread.context.uc_stack = {.ss_sp = &stacks[n * STACK_BYTES], .ss_flags = 0, .ss_size = STACK_BYTES};
    thread.context.uc_link = &scheduler;
    makecontext(&thread.context, start_thread, 0);
  }
  for (bool running = true; running && outcome == FINISHED;) {
    running = progressed = false;
    for (unsigned n = block_size; n-- && outcome == FINISHED;) {
      threadIdx.x = n;
      if (!threads[n].done) swapcontext(&scheduler, &threads[n].context);
      running |= !threads[n].done;
    }
    if (running && !progressed && outcome == FINISHED) outcome = STUCK;
  }
}

// Blocks and threads run last to first, so that code which counts on their order goes wrong.
int launch(void (*function)(void**), void** addresses, unsigned blocks, unsigned size, bool waits) {
  kernel = function, arguments = addresses, block_size = size, outcome = FINISHED;
  for (unsigned block = blocks; block-- && outcome == FINISHED;) {
    blockIdx.x = block;
    if (waits) {
      run_block();
      continue;
    }
    for (unsigned n = size; n--;) {
      threadIdx.x = n;
      kernel(arguments);
    }
  }
  return outcome;
}
}
