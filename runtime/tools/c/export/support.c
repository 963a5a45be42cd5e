#define _DEFAULT_SOURCE
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "support.h"

static long checked, failed;

void check(int holds, int line) {
    checked++;
    if (!holds && failed++ < 10) fprintf(stderr, "main.c:%d: not what was recorded\n", line);
}

int finish(void) {
    fprintf(stderr, "%ld of %ld checks passed\n", checked - failed, checked);
    return failed > 0;
}

static void *need(void *memory, const char *what) {
    if (!memory || memory == MAP_FAILED) {
        perror(what);
        exit(1);
    }
    return memory;
}

static struct arrival { void *request; size_t size; struct arrival *next; char given[]; } *arrivals;
static struct arrival **last_arrival = &arrivals;
static atomic_flag is_queue_busy = ATOMIC_FLAG_INIT;

void arrive(void *request, const void *given, size_t size) {
    struct arrival *arrival = need(malloc(sizeof *arrival + size), "malloc");
    *arrival = (struct arrival){request, size, NULL};
    memcpy(arrival->given, given, size);
    while (atomic_flag_test_and_set(&is_queue_busy)) {}
    *last_arrival = arrival;
    last_arrival = &arrival->next;
    atomic_flag_clear(&is_queue_busy);
}

int depart(void *request) {
    while (atomic_flag_test_and_set(&is_queue_busy)) {}
    struct arrival **link = &arrivals;
    while (*link && (*link)->request != request) link = &(*link)->next;
    struct arrival *arrival = *link;
    if (arrival && !(*link = arrival->next)) last_arrival = link;
    atomic_flag_clear(&is_queue_busy);
    if (!arrival) return 0;
    memcpy(request, arrival->given, arrival->size);
    free(arrival);
    return 1;
}

void *load(const char *path) {
    static struct file { const char *path; char *bytes; struct file *next; } *files;
    for (struct file *file = files; file; file = file->next)
        if (file->path == path) return file->bytes;
    struct stat status;
    FILE *stream = need(stat(path, &status) ? NULL : fopen(path, "rb"), path);
    char *bytes = need(calloc(status.st_size + 1, 1), path);
    need(fread(bytes, 1, status.st_size, stream) == (size_t)status.st_size ? bytes : NULL, path);
    fclose(stream);
    struct file *file = need(malloc(sizeof *file), path);
    *file = (struct file){path, bytes, files};
    files = file;
    return bytes;
}

// Only the pages that are used take memory.
enum { ROOM = 1 << 30, ROOMS = 64 };

void *kept(void **address, const void *bytes, size_t size) {
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
    if (!*address) *address = need(mmap(NULL, ROOM, PROT_READ | PROT_WRITE, flags, -1, 0), "mmap");
    return size ? memcpy(*address, bytes, size) : *address;
}

void *room(const void *bytes, size_t size) {
    static void *rooms[ROOMS];
    static size_t count;
    void **oldest = &rooms[count++ % ROOMS];
    if (*oldest) munmap(*oldest, ROOM);
    *oldest = NULL;
    return kept(oldest, bytes, size);
}

unsigned char *shared;

void *share(size_t offset, const void *bytes, size_t size) {
    // Each argument has zeros for the bytes that the call does not read through it.
    for (size_t i = 0; i < size; i++) shared[offset + i] |= ((const unsigned char *)bytes)[i];
    return shared + offset;
}

void *spare(const void *old, void *replacement, size_t offset, size_t size) {
    if (old) memcpy((char *)replacement + offset, (const char *)old + offset, size);
    return replacement;
}

void put(void *to, const void *bytes, size_t size) { memcpy(to, bytes, size); }

struct worker { size_t number; void (*calls)(void); sem_t start, end; struct worker *next; };

static void *work(void *argument) {
    for (struct worker *worker = argument;; sem_post(&worker->end)) {
        while (sem_wait(&worker->start)) {}
        worker->calls();
    }
    return NULL;
}

void on_thread(size_t number, void (*calls)(void)) {
    static struct worker *workers;
    struct worker *worker = workers;
    while (worker && worker->number != number) worker = worker->next;
    if (!worker) {
        pthread_t thread;
        worker = need(calloc(1, sizeof *worker), "calloc");
        worker->number = number, worker->next = workers, workers = worker;
        sem_init(&worker->start, 0, 0), sem_init(&worker->end, 0, 0);
        need(pthread_create(&thread, NULL, work, worker) ? NULL : worker, "pthread_create");
    }
    worker->calls = calls;
    sem_post(&worker->start);
    while (sem_wait(&worker->end)) {}
}

void *chain(size_t next, size_t count, void *links[]) {
    for (size_t i = 1; i < count; i++) memcpy((char *)links[i - 1] + next, &links[i], sizeof *links);
    return links[0];
}

void *link_at(const void *first, size_t next, size_t position) {
    while (position--) memcpy(&first, (const char *)first + next, sizeof first);
    return (void *)first;
}

int is_same(const void *a, const void *b, size_t size) { return a && memcmp(a, b, size) == 0; }

uint64_t ignore(void) { return 0; }

// XXH3-128 with the default secret and seed, as far as the low half of its result needs.

static const uint8_t SECRET[192] = {
    0xb8, 0xfe, 0x6c, 0x39, 0x23, 0xa4, 0x4b, 0xbe, 0x7c, 0x01, 0x81, 0x2c, 0xf7, 0x21, 0xad, 0x1c,
    0xde, 0xd4, 0x6d, 0xe9, 0x83, 0x90, 0x97, 0xdb, 0x72, 0x40, 0xa4, 0xa4, 0xb7, 0xb3, 0x67, 0x1f,
    0xcb, 0x79, 0xe6, 0x4e, 0xcc, 0xc0, 0xe5, 0x78, 0x82, 0x5a, 0xd0, 0x7d, 0xcc, 0xff, 0x72, 0x21,
    0xb8, 0x08, 0x46, 0x74, 0xf7, 0x43, 0x24, 0x8e, 0xe0, 0x35, 0x90, 0xe6, 0x81, 0x3a, 0x26, 0x4c,
    0x3c, 0x28, 0x52, 0xbb, 0x91, 0xc3, 0x00, 0xcb, 0x88, 0xd0, 0x65, 0x8b, 0x1b, 0x53, 0x2e, 0xa3,
    0x71, 0x64, 0x48, 0x97, 0xa2, 0x0d, 0xf9, 0x4e, 0x38, 0x19, 0xef, 0x46, 0xa9, 0xde, 0xac, 0xd8,
    0xa8, 0xfa, 0x76, 0x3f, 0xe3, 0x9c, 0x34, 0x3f, 0xf9, 0xdc, 0xbb, 0xc7, 0xc7, 0x0b, 0x4f, 0x1d,
    0x8a, 0x51, 0xe0, 0x4b, 0xcd, 0xb4, 0x59, 0x31, 0xc8, 0x9f, 0x7e, 0xc9, 0xd9, 0x78, 0x73, 0x64,
    0xea, 0xc5, 0xac, 0x83, 0x34, 0xd3, 0xeb, 0xc3, 0xc5, 0x81, 0xa0, 0xff, 0xfa, 0x13, 0x63, 0xeb,
    0x17, 0x0d, 0xdd, 0x51, 0xb7, 0xf0, 0xda, 0x49, 0xd3, 0x16, 0x55, 0x26, 0x29, 0xd4, 0x68, 0x9e,
    0x2b, 0x16, 0xbe, 0x58, 0x7d, 0x47, 0xa1, 0xfc, 0x8f, 0xf8, 0xb8, 0xd1, 0x7a, 0xd0, 0x31, 0xce,
    0x45, 0xcb, 0x3a, 0x8f, 0x95, 0x16, 0x04, 0x28, 0xaf, 0xd7, 0xfb, 0xca, 0xbb, 0x4b, 0x40, 0x7e,
};
static const uint64_t P32[] = {0x9E3779B1, 0x85EBCA77, 0xC2B2AE3D};
static const uint64_t P64[] = {
    0x9E3779B185EBCA87, 0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9, 0x85EBCA77C2B2AE63, 0x27D4EB2F165667C5,
};

static uint64_t bits(const uint8_t *at, size_t size) {
    uint64_t value = 0;
    memcpy(&value, at, size);
    return value;
}

static uint64_t word(const uint8_t *at) { return bits(at, 8); }
static uint64_t key(size_t at) { return word(SECRET + at); }

static uint64_t fold(uint64_t a, uint64_t b) {
    __uint128_t product = (__uint128_t)a * b;
    return product ^ product >> 64;
}

static uint64_t avalanche(uint64_t h) {
    h = (h ^ h >> 37) * 0x165667919E3779F9;
    return h ^ h >> 32;
}

static uint64_t hash_short(const uint8_t *in, size_t size) {
    if (size <= 3) {
        uint64_t h = size == 0 ? key(64) ^ key(72)
            : (in[size - 1] | size << 8 | in[0] << 16 | (uint64_t)in[size / 2] << 24) ^ bits(SECRET, 4) ^ bits(SECRET + 4, 4);
        h = (h ^ h >> 33) * P64[1];
        h = (h ^ h >> 29) * P64[2];
        return h ^ h >> 32;
    }
    if (size <= 8) {
        uint64_t keyed = (bits(in, 4) | bits(in + size - 4, 4) << 32) ^ key(16) ^ key(24);
        __uint128_t product = (__uint128_t)keyed * (P64[0] + (size << 2));
        uint64_t low = product, high = (product >> 64) + (low << 1);
        low ^= high >> 3;
        low = (low ^ low >> 35) * 0x9FB21C651E98DF25;
        return low ^ low >> 28;
    }
    uint64_t last = word(in + size - 8), keyed = last ^ key(48) ^ key(56);
    __uint128_t product = (__uint128_t)(word(in) ^ last ^ key(32) ^ key(40)) * P64[0];
    uint64_t low = product + ((uint64_t)(size - 1) << 54);
    uint64_t high = (product >> 64) + keyed + (uint32_t)keyed * (P32[1] - 1);
    return avalanche((low ^ __builtin_bswap64(high)) * P64[1]);
}

static void mix(uint64_t sum[2], const uint8_t *a, const uint8_t *b, size_t at) {
    sum[0] = (sum[0] + fold(word(a) ^ key(at), word(a + 8) ^ key(at + 8))) ^ (word(b) + word(b + 8));
    sum[1] = (sum[1] + fold(word(b) ^ key(at + 16), word(b + 8) ^ key(at + 24))) ^ (word(a) + word(a + 8));
}

static uint64_t hash_medium(const uint8_t *in, size_t size) {
    uint64_t sum[2] = {size * P64[0], 0};
    if (size <= 128) {
        for (size_t i = (size - 1) / 32 + 1; i--;) mix(sum, in + 16 * i, in + size - 16 * (i + 1), 32 * i);
    } else {
        for (size_t i = 0; i < size / 32; i++) {
            mix(sum, in + 32 * i, in + 32 * i + 16, i < 4 ? 32 * i : 32 * i - 125);
            if (i == 3) sum[0] = avalanche(sum[0]), sum[1] = avalanche(sum[1]);
        }
        mix(sum, in + size - 16, in + size - 32, 103);
    }
    return avalanche(sum[0] + sum[1]);
}

static void stripe(uint64_t sums[8], const uint8_t *in, size_t at) {
    for (int i = 0; i < 8; i++) {
        uint64_t value = word(in + 8 * i), keyed = value ^ key(at + 8 * i);
        sums[i ^ 1] += value;
        sums[i] += (keyed & 0xFFFFFFFF) * (keyed >> 32);
    }
}

uint64_t hash(const void *bytes, size_t size) {
    const uint8_t *in = bytes;
    if (size <= 240) return size <= 16 ? hash_short(in, size) : hash_medium(in, size);
    uint64_t sums[8] = {P32[2], P64[0], P64[1], P64[2], P64[3], P32[1], P64[4], P32[0]};
    for (size_t n = 0; n < (size - 1) / 64; n++) {
        stripe(sums, in + 64 * n, 8 * (n % 16));
        for (int i = 0; i < 8 && n % 16 == 15; i++) sums[i] = (sums[i] ^ sums[i] >> 47 ^ key(128 + 8 * i)) * P32[0];
    }
    stripe(sums, in + size - 64, 121);
    uint64_t h = size * P64[0];
    for (int i = 0; i < 8; i += 2) h += fold(sums[i] ^ key(11 + 8 * i), sums[i + 1] ^ key(19 + 8 * i));
    return avalanche(h);
}
