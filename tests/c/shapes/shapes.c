// With -DSHIFTED it hands out other handles, as another run may. With -DWRONG it writes other data.
#include "shapes.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef SHIFTED
enum { FIRST = 100 };
#else
enum { FIRST = 0 };
#endif
#ifndef WRONG
#define WRONG 0
#endif

struct Buffer { int size; };
static int sum, buffers, has_indices, is_open[200];
static Pool pool_of[200];
static void *remembered;

Device device_new(void) { return malloc(1); }
void device_close(Device device) { free(device); }

Buffer buffer_new(Device device) {
    Buffer buffer = malloc(sizeof *buffer);
    buffer->size = ++buffers;
    return buffer;
}

void buffer_destroy(Device device, Buffer buffer) { free(buffer); }
int buffer_size(Buffer buffer) { return buffer->size; }

int buffers_new(Device device, int count, Buffer *made) {
    for (int i = 0; i < count; i++) made[i] = count > 3 ? (Buffer)0xbad : buffer_new(device);
    return count > 3;
}

void buffers_delete(int count, const Buffer *gone) { while (count--) free(gone[count]); }
void buffer_label(Buffer buffer, int length, const char *text) { sum += length < 0 ? strlen(text) : length; }
void object_name(Device device, const Naming *naming) { sum += ((Buffer)naming->object)->size; }
Pool pool_new(Device device) { static Pool next = FIRST + 1; return next++; }

void pool_reset(Device device, Pool pool) {
    for (int i = 0; i < 200; i++) if (pool_of[i] == pool) pool_of[i] = 0;
}

void pool_destroy(Device device, Pool pool) { pool_reset(device, pool); }

void sets_new(Device device, const Request *request, Set *sets) {
    for (Set i = FIRST + 1, made = 0; made < request->count; i++)
        if (!pool_of[i]) pool_of[sets[made++] = i] = request->pool;
}

int set_is_valid(Set set) { return set < 200 && pool_of[set]; }

File file_open(int succeeds) {
    File file = FIRST;
    while (is_open[file]) file++;
    return succeeds ? is_open[file] = 1, file : -1;
}

int file_is_open(File file) { return file >= 0 && is_open[file]; }
int file_close(File file, int succeeds) { return succeeds ? is_open[file] = 0 : -1; }

int total(void) { return sum; }
void add_numbers(int count, const int *numbers) { while (numbers && count-- > 0) sum += numbers[count]; }

void add_vertices(uint32_t count, const Vertex *it) {
    for (; count--; it++) sum += it->x + it->y + it->tags[1] + it->buffer->size;
}

void add_bytes(const void *bytes, size_t pairs) { add_blob(&(Blob){bytes, 2 * pairs}); }
void add_lines(int count, const char *const *lines) { while (count--) sum += strlen(lines[count]); }
void add_blob(const Blob *blob) { for (uint32_t i = 0; i < blob->size; i++) sum += blob->data[i]; }
void add_nodes(const Node *node) { for (int i = 0; node && i < 9; i++, node = node->next) sum += node->value; }
void add_sized(const Sized *sized) {}
Blob get_blob(void) { return (Blob){(const uint8_t *)"hello", 5}; }
void add_unseen(const Blob *blob, const int *more) {}

// Like many, it says how many items there are, even if they do not fit.
void list_items(uint32_t *count, int *items) {
    for (uint32_t i = 0; items && i < *count && i < 3; i++) items[i] = 10 + i + WRONG;
    *count = 3;
}

int describe(int capacity, char *text) { return snprintf(text, capacity, "shapes %d", WRONG); }
int fetch(void *bytes, int capacity) { return memset(bytes, 7 + WRONG, capacity < 5 ? capacity : 5), 5; }
void scale(float *values, size_t count) { while (count--) values[count] *= 2 + WRONG; }

void run_batch(const Batch *batch) {
    for (uint32_t i = 0; i < batch->count; i++) batch->doubled[i] = 2 * batch->values[i] + WRONG;
}

void bind_indices(int is_bound) { has_indices = is_bound; }

void draw(int count, const void *indices) {
    if (has_indices) sum += (intptr_t)indices;
    else add_blob(&(Blob){indices, count});
}

void set_argument(size_t size, const void *value) {
    sum += size == sizeof(Buffer) ? (*(const Buffer *)value)->size : *(const char *)value;
}

void add_if(int is_used, const int *value) { sum += is_used ? *value : 0; }
void query(uint32_t kind, int *values) { for (int i = 0; i < (kind == TEXT ? 4 : 1); i++) values[i] = i; }
void release_with(void (*release)(void *)) { sum += (intptr_t)release == -1; }
void remember(void *context) { remembered = context; }
int is_remembered(void *context) { return remembered == context; }
int count_inline(uint32_t *count) { return *count = *count < 3 ? *count : 3; }
int count_in_sub(uint32_t *count) { return count_inline(count); }

int number_whole(Number number) { return number.whole; }
Floats floats_swap(Floats it) { return (Floats){{it.parts[1], it.parts[0] + WRONG}}; }

void set_property(const Property *it) {
    if (it->kind == WHOLE) sum += it->payload.whole;
    if (it->kind == TEXT) sum += strlen(it->payload.text);
    if (it->kind == BUFFER) sum += it->payload.buffer->size;
}

void get_property(uint32_t kind, Payload *payload) {
    if (kind == WHOLE) payload->whole = 5 + WRONG;
    if (kind == BUFFER) payload->buffer = buffer_new(NULL);
}

Packed packed_next(Packed it) {
    return (Packed){it.scale * 2, it.index + 1, it.mask + 1, it.bias - 1, it.wide + 1};
}

int spaced_sum(Spaced it) { return it.scale + (it.wide >> 32); }

void add_chain(const Root *root) {
    for (const Header *link = root->next; link; link = link->next)
        sum += link->tag == EXTRA ? ((const Extra *)link)->value : 0;
}

void get_limits(Root *root) {
    root->value = 1;
    for (Header *link = root->next; link; link = link->next) {
        Limits *limits = (Limits *)link;
        if (link->tag == EXTRA) ((Extra *)link)->value = 2;
        if (link->tag == LIMITS) limits->most = 64 + WRONG, snprintf(limits->name, limits->room, "limits");
    }
}

// Like code from clang or rustc, this relies on its caller to extend the sign.
#ifdef __x86_64__
__asm__(".globl widen\n.type widen, @function\nwiden: movl %edi, %eax\n ret");
#else
int widen(char letter) { return letter; }
#endif
