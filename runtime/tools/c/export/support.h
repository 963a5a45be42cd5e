// What main.c needs besides the library. It includes no header that could clash with api.h.
#pragma once
#include <stddef.h>
#include <stdint.h>

// The NaN that has these bits.
#define NAN32(bits) ((union { uint32_t from; float to; }){bits}).to
#define NAN64(bits) ((union { uint64_t from; double to; }){bits}).to
#define INFINITY __builtin_inf()

// Reports a result that differs from the recorded one.
#define CHECK(...) check((__VA_ARGS__), __LINE__)
void check(int holds, int line);

// Waits for a callback. glue.h may say how the library is made to run it.
#define POLL() ((void)0)
#define WAIT_FOR(request) while (!depart(&(request))) POLL()

// Queues what a callback was given, on any thread.
void arrive(void *request, const void *given, size_t size);

// Copies the oldest arrival for a request into it, if there is one.
int depart(void *request);

// A file's contents, followed by a NUL.
void *load(const char *path);

// A copy of some bytes, with room after them for whatever a call writes.
void *room(const void *bytes, size_t size);

// Arguments that overlap lie in the room `shared`. This adds one, and gives its address.
extern unsigned char *shared;
void *share(size_t offset, const void *bytes, size_t size);

// Like `room`, at an address that stays the same from call to call.
void *kept(void **address, const void *bytes, size_t size);

// Gives a struct that is about to replace a kept one the field that the library left there.
#define SPARE(address, type, field, ...) \
    spare(address, __VA_ARGS__, offsetof(type, field), sizeof ((type *)0)->field)
void *spare(const void *old, void *replacement, size_t offset, size_t size);

void put(void *to, const void *bytes, size_t size);

// Runs some calls on the thread with this number, and waits for them.
void on_thread(size_t number, void (*calls)(void));

// The next item of a table each time, and at last its final one.
#define NEXT(table) ({ \
    static _Atomic size_t count_; \
    size_t next_ = count_++, last_ = sizeof table / sizeof *table - 1; \
    table[next_ < last_ ? next_ : last_]; \
})

// The union that has these bytes.
#define UNION(type, ...) ((union { unsigned char from[sizeof(type)]; type to; }){{__VA_ARGS__}}).to

// Makes each link point to the one after it, with the pointer at the offset `next`. Gives the first.
void *chain(size_t next, size_t count, void *links[]);

// The link at this position in a chain.
void *link_at(const void *first, size_t next, size_t position);

int is_same(const void *a, const void *b, size_t size);

// The low half of XXH3-128, which is how a trace identifies a result.
uint64_t hash(const void *bytes, size_t size);

// Stands for a callback whose calls do not matter.
uint64_t ignore(void);

// Says how the checks went, and gives the exit status.
int finish(void);
