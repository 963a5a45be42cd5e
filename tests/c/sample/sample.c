// WRONG, OVERREAD and OVERWRITE each build a faulty copy of the library.
#include "sample.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

struct Store { char name[32]; const char *borrowed; uint8_t data[8192]; size_t size; unsigned row; };

Store store_open(const char *name) {
    if (!*name) return NULL;
    Store store = calloc(1, sizeof *store);
    snprintf(store->name, sizeof store->name, "%s", name);
    return store;
}

int store_open_into(const char *name, Store *store) { return (*store = store_open(name)) ? 0 : -1; }
void store_close(Store store) { free(store); }

int store_put(Store store, const void *data, size_t size) {
    memcpy(store->data + store->size, data, size);
#ifdef OVERREAD
    store->row = ((const volatile char *)data)[size];
#endif
    return store->size += size;
}

struct put { Store store; const void *data; size_t size; };
static void *put_later(void *task) {
    struct put *put = task;
    store_put(put->store, put->data, put->size);
    return NULL;
}

// Calls itself, on this thread and on one of its own.
int store_put_twice(Store store, const void *data, size_t size) {
    pthread_t thread;
    pthread_create(&thread, NULL, put_later, &(struct put){store, data, size});
    pthread_join(thread, NULL);
    return store_put(store, data, size);
}

// Uses all of the capacity, as a fast decompressor may.
int store_get(Store store, void *data, size_t capacity) {
    size_t size = store->size < capacity ? store->size : capacity;
    memcpy(memset(data, 0xEE, capacity), store->data, size);
#ifdef WRONG
    *(uint8_t *)data ^= 1;
#endif
    return size;
}

void store_take(Store store, char *text, size_t *length) {
    *length = store_get(store, text, *length);
    store->size = 0;
}

const char *store_name(Store store) { return store->borrowed ? store->borrowed : store->name; }

char *store_describe(Store store) {
    char *text = malloc(64);
    sprintf(text, "%s holds %zu", store->name, store->size);
    return text;
}

void text_free(char *text) { free(text); }
void store_set_row(Store store, unsigned size) { store->row = size; }
void store_put_row(Store store, const uint8_t *row) { store_put(store, row, store->row); }
void store_listen(Store store, Listener listener, void *userdata) { listener(store->size, store_open("made"), userdata); }
void store_borrow(Store store, const char *name) { store->borrowed = name; }

int sum_window(const int *values, int start, int end) {
    int sum = 0;
    while (start < end) sum += values[start++];
#ifdef WRONG
    sum++;
#endif
    return sum;
}

void fill(uint8_t *bytes, size_t size) {
#ifdef OVERWRITE
    size++;
#endif
    for (size_t i = 0; i < size; i++) bytes[i] = i * i + (i >> 8) + size;
}

void scale(float *values, size_t count, float factor) {
    while (count--) values[count] *= factor;
}

Point midpoint(Point a, Point b) { return (Point){(a.x + b.x) / 2, (a.y + b.y) / 2, a.weight + b.weight}; }
void move_right(Point *point) { point->x = 100; }
int sum_three(const int values[3]) { return values[0] + values[1] + values[2]; }

int page_print(const Page *page) {
    int size = store_put(page->store, page->title, strlen(page->title));
    for (int i = 0; i < page->count; i++) size = store_put(page->store, page->lines[i], strlen(page->lines[i]));
    return size;
}

int chain_count(const void *first) {
    const Link *link = first;
    return !link ? 0 : chain_count(link->next) + (link->tag == 1 ? ((const StoreLink *)link)->store->size : 1);
}

uint64_t now(uint64_t *again) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return *again = time.tv_sec * 1000000000ull + time.tv_nsec;
}

int fail_with(int error) {
    int before = errno;
    errno = error;
    return -before;
}

int apply(int (*function)(int), int value) { return function(value), value; }

void store_mix(Store store, int8_t a, _Bool b, float c, double d, int level, Store other) {
    snprintf(store->name, sizeof store->name, "%d %d %g %g %d %zu", a, b, c, d, level, other->size);
}

void crash_if(int condition) {
    if (condition) abort();
}

// The inner state knows its stream by address, as zlib's does.
struct inner { Stream *owner; uint8_t key; };

void stream_init(Stream *stream) {
    struct inner *inner = stream->inner = malloc(sizeof *inner);
    *inner = (struct inner){stream, 1};
}

int stream_run(Stream *stream) {
    struct inner *inner = stream->inner;
    if (inner->owner != stream) return -2;
    for (; stream->in_left && stream->out_left; stream->in_left--, stream->out_left--)
        *stream->out++ = *stream->in++ + inner->key++;
    return stream->in_left;
}

void digest_init(Digest *digest) { *digest = (Digest){{1, (uintptr_t)digest}}; }
uint64_t digest_add(Digest *digest, uint64_t value) { return *(uint64_t *)digest->opaque[1] = digest->opaque[0] * 31 + value; }

struct Cursor { Store store; };

Cursor cursor_open(Store store) { return memcpy(malloc(sizeof(struct Cursor)), &store, sizeof store); }

void cursor_put(Cursor cursor, const char *text, void *mode) {
    if (mode == (void *)-1) store_put(cursor->store, text, strlen(text));
}

void store_each(Store store, Visitor visitor, void *userdata) {
    for (size_t i = 0; i < store->size; i++) visitor(userdata, store->data[i]);
}

void store_each_once(Store store, Visitor visitor, void *userdata) { store_each(store, visitor, userdata); }

void pipe_run(const Pipe *pipe) {
    for (size_t i = 0; i < pipe->size; i++) pipe->out[i] = pipe->in[i] + 1;
}

int ranks(int rank, int *next) {
    next[0] = next[1] = rank - 1;
#ifdef WRONG
    next[1]--;
#endif
    return rank;
}
