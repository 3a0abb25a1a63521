/* What the generated programs and libraries use to make a latent break show. It is never installed. */
#pragma once
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A long double holds every 64-bit integer exactly. */
#define SHOW(value) printf("%.21Lg\n", (long double)(value))

#ifdef PROBE_PROGRAM
enum { PROBE_POISON = 0xA5, PROBE_SLOTS = 16, PROBE_SLOT_BYTES = 4096, PROBE_LEAD = 256 };
static unsigned char probe_slots[PROBE_SLOTS][PROBE_SLOT_BYTES] __attribute__((aligned(256)));
static size_t probe_start[PROBE_SLOTS], probe_end[PROBE_SLOTS];
static int probe_used;

/* Poisoned memory between guard bytes. It is aligned as the old type asks, and no better. */
__attribute__((noinline)) static void *probe_room(size_t size, size_t alignment) {
    int slot = probe_used++;
    memset(probe_slots[slot], PROBE_POISON, PROBE_SLOT_BYTES);
    probe_start[slot] = PROBE_LEAD + alignment;
    probe_end[slot] = probe_start[slot] + size;
    return probe_slots[slot] + probe_start[slot];
}

static void probe_guards(void) {
    int overwritten = 0;
    for (int slot = 0; slot < probe_used; slot++)
        for (size_t at = 0; at < PROBE_SLOT_BYTES; at++)
            if (at < probe_start[slot] || at >= probe_end[slot])
                overwritten += probe_slots[slot][at] != PROBE_POISON;
    printf("%d guard bytes overwritten\n", overwritten);
}

/* Leaves the argument registers as other work would, so that a missing argument is not zero by luck. */
static void probe_ignore(long first, ...) { (void)first; }
static void (*volatile probe_call)(long, ...) = probe_ignore;
#define DIRTY() probe_call(-91L, -92L, -93L, -94L, -95L, -96L, 9.1, 9.2, 9.3, 9.4, 9.5, 9.6, 9.7, 9.8)

#ifdef __cplusplus
#include <new>
template <class T> static T *probe_objects(int count) {
    T *first = static_cast<T *>(probe_room(sizeof(T) * count, alignof(T)));
    for (int at = 0; at < count; at++) new (first + at) T;
    return first;
}
#define ROOM(T, count) probe_objects<T>(count)
#define MAKE(T, ...) new (probe_room(sizeof(T), alignof(T))) T(__VA_ARGS__)
#else
#define ROOM(T, count) ((T *)probe_room(sizeof(T) * (count), _Alignof(T)))
#endif
#endif
