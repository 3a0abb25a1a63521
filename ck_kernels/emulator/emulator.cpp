// The CPU side of core/portability.hpp. Each thread of a workgroup is a coroutine that runs until it must
// wait for others, and a wave runs from one barrier to the next before any other moves. That is the most
// uneven schedule that barriers allow, so a missing barrier gives a wrong answer on every run.
#include "emulator.hpp"

#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#include <memory>
#include <mutex>

#include "ck_kernels/core/portability.hpp"

namespace ck_kernels {
namespace {

constexpr index_t wave_size = 64;

enum class Stop { Wave, Barrier, End };

struct Thread {
    ucontext_t context;
    Stop stop;
    bool odd_exchange;
    alignas(16) char stack[64 * 1024];
};

// What one lane shows the others in an instruction that crosses lanes.
struct Shown {
    uint32_t word;
    float a[vector_width];
    float b[vector_width];
};

struct {
    ucontext_t scheduler;
    void (*body)(const void*);
    const void* argument;
    Thread* threads;
    index_t workgroup;
    index_t thread;
    // Two, since the first lane goes on to the next exchange before the last has read this one.
    Shown shown[2][wave_size];
    index_t workgroup_limit = INT32_MAX;
} grid;

void thread_main() {
    grid.body(grid.argument);
    grid.threads[grid.thread].stop = Stop::End;
}

void start(Thread& thread) {
    getcontext(&thread.context);
    thread.context.uc_stack.ss_sp = thread.stack;
    thread.context.uc_stack.ss_size = sizeof thread.stack;
    thread.context.uc_link = &grid.scheduler;
    makecontext(&thread.context, thread_main, 0);
    thread.odd_exchange = false;
}

void wait(Stop stop) {
    Thread& thread = grid.threads[grid.thread];
    thread.stop = stop;
    swapcontext(&thread.context, &grid.scheduler);
}

const Shown* exchange(const Shown& own) {
    bool& odd = grid.threads[grid.thread].odd_exchange;
    Shown* lanes = grid.shown[odd = !odd];
    lanes[grid.thread % wave_size] = own;
    wait(Stop::Wave);
    return lanes;
}

// Runs the threads [first, end) to their next barrier, or their end.
Status run_wave(index_t first, index_t end) {
    for (;;) {
        index_t exchanging = 0;
        for (grid.thread = first; grid.thread < end; ++grid.thread) {
            swapcontext(&grid.scheduler, &grid.threads[grid.thread].context);
            exchanging += grid.threads[grid.thread].stop == Stop::Wave;
        }
        if (exchanging == 0) return Status::success();
        if (exchanging < end - first) return Status::failure("only some lanes reached a wave's instruction");
    }
}

Status run_workgroup(index_t threads) {
    for (index_t thread = 0; thread < threads; ++thread) start(grid.threads[thread]);
    index_t finished = 0;
    while (finished == 0) {
        for (index_t first = 0; first < threads; first += wave_size) {
            const Status status = run_wave(first, first + wave_size < threads ? first + wave_size : threads);
            if (!status.ok()) return status;
        }
        for (index_t thread = 0; thread < threads; ++thread)
            finished += grid.threads[thread].stop == Stop::End;
    }
    return finished == threads ? Status::success() : Status::failure("only some threads reached a barrier");
}

size_t page_bytes() { return static_cast<size_t>(sysconf(_SC_PAGESIZE)); }
size_t whole_pages(size_t bytes) { return (bytes + page_bytes() - 1) / page_bytes() * page_bytes(); }

} // namespace

index_t thread_id() { return grid.thread; }
index_t workgroup_id() { return grid.workgroup; }
void workgroup_barrier() { wait(Stop::Barrier); }
uint32_t read_first_lane(uint32_t word) { return exchange({word, {}, {}})[0].word; }

// AMD's layout for the single-block 16 x 16 instructions, where a lane holds `count` values of each operand:
// A[i][k] is value k % count of lane i + 16 * (k / count), B[k][j] the same with j for i, and D[i][j] is
// value i % 4 of lane j + 16 * (i / 4).
void emulate_mfma(const float* a, const float* b, index_t count, Vector<float>& sum) {
    Shown own{};
    for (index_t value = 0; value < count; ++value) own.a[value] = a[value], own.b[value] = b[value];
    const Shown* lanes = exchange(own);
    const index_t lane = grid.thread % wave_size, j = lane % 16;
    for (index_t value = 0; value < 4; ++value) {
        const index_t i = 4 * (lane / 16) + value;
        for (index_t k = 0; k < 4 * count; ++k) {
            sum.values[value] +=
                lanes[i + 16 * (k / count)].a[k % count] * lanes[j + 16 * (k / count)].b[k % count];
        }
    }
}

Status emulate_grid(index_t workgroups, index_t threads, void (*body)(const void*), const void* argument) {
    // There is one grid and one LDS, so the launches of several host threads take turns.
    static std::mutex turn;
    const std::lock_guard lock(turn);
    const std::unique_ptr<Thread[]> storage(new Thread[threads]);
    grid.body = body;
    grid.argument = argument;
    grid.threads = storage.get();
    const index_t lowest = workgroups > grid.workgroup_limit ? workgroups - grid.workgroup_limit : 0;
    // Backwards, because a GPU promises no order and forwards is the one that code relies on by accident.
    for (grid.workgroup = workgroups - 1; grid.workgroup >= lowest; --grid.workgroup) {
        if (const Status status = run_workgroup(threads); !status.ok()) return status;
    }
    return Status::success();
}

void emulator::run_only_last_workgroups(index_t count) { grid.workgroup_limit = count; }

void* emulator::allocate(size_t bytes) {
    const size_t usable = whole_pages(bytes);
    void* mapping = mmap(nullptr, usable + page_bytes(), PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mapping == MAP_FAILED) return nullptr;
    char* end = static_cast<char*>(mapping) + usable;
    mprotect(end, page_bytes(), PROT_NONE);
    return end - bytes;
}

void emulator::release(void* memory, size_t bytes) {
    munmap(static_cast<char*>(memory) + bytes - whole_pages(bytes), whole_pages(bytes) + page_bytes());
}

} // namespace ck_kernels
