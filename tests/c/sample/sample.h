// A library with one of each thing that C interfaces do. sample.api describes it.
#include <stddef.h>
#include <stdint.h>

typedef struct Store *Store;
typedef struct { float x, y; double weight; } Point;
typedef struct { const char *title; int count; const char *const *lines; Store store; } Page;
typedef struct { const uint8_t *in; size_t in_left; uint8_t *out; size_t out_left; void *inner; } Stream;
typedef struct { uint32_t tag; const void *next; } Link;
typedef struct { Link link; Store store; } StoreLink;
typedef struct { uint64_t opaque[4]; } Digest;
typedef void (*Listener)(int value, Store made, void *userdata);

Store store_open(const char *name);
int store_open_into(const char *name, Store *store);
void store_close(Store store);
int store_put(Store store, const void *data, size_t size);
int store_put_twice(Store store, const void *data, size_t size);
int store_get(Store store, void *data, size_t capacity);
void store_take(Store store, char *text, size_t *length);
const char *store_name(Store store);
char *store_describe(Store store);
void text_free(char *text);
void store_set_row(Store store, unsigned size);
void store_put_row(Store store, const uint8_t *row);
void store_listen(Store store, Listener listener, void *userdata);
void store_borrow(Store store, const char *name);

int sum_window(const int *values, int start, int end);
void fill(uint8_t *bytes, size_t size);
void scale(float *values, size_t count, float factor);
Point midpoint(Point a, Point b);
void move_right(Point *point);
int sum_three(const int values[3]);
int page_print(const Page *page);
int chain_count(const void *first);
uint64_t now(uint64_t *again);
int fail_with(int error);
int apply(int (*function)(int), int value);
void store_mix(Store store, int8_t a, _Bool b, float c, double d, int level, Store other);
void crash_if(int condition);

void stream_init(Stream *stream);
int stream_run(Stream *stream);
void digest_init(Digest *digest);
uint64_t digest_add(Digest *digest, uint64_t value);

typedef struct Cursor *Cursor;
typedef struct { uint8_t *in, *out; size_t size; } Pipe;
typedef int (*Visitor)(void *userdata, int value);

Cursor cursor_open(Store store);
void cursor_put(Cursor cursor, const char *text, void *mode);
void store_each(Store store, Visitor visitor, void *userdata);
void store_each_once(Store store, Visitor visitor, void *userdata);
void pipe_run(const Pipe *pipe);
int ranks(int rank, int *next);
