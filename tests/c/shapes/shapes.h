// A library whose data has every shape that a description can declare.
#include <stddef.h>
#include <stdint.h>

typedef struct Device *Device;
typedef struct Buffer *Buffer;
typedef uint64_t Pool;
typedef uint32_t Set;
typedef int File;

typedef struct { const uint8_t *data; uint32_t size; } Blob;
typedef struct { float x, y; int16_t tags[2]; Buffer buffer; } Vertex;
typedef struct { uint32_t count; const int *values; int *doubled; } Batch;
typedef struct Node { int value; const struct Node *next; } Node;
typedef struct { Pool pool; uint32_t count; } Request;

typedef union { double real; int whole; } Number;
typedef union { float parts[2]; double whole; } Floats;
typedef union { int whole; const char *text; Buffer buffer; } Payload;
enum { WHOLE = 1, TEXT, BUFFER };
typedef struct { uint32_t kind; Payload payload; } Property;
typedef struct { float scale; uint32_t index : 24, mask : 8; int8_t bias : 3; uint64_t wide : 60; } Packed;
typedef struct { float scale; uint64_t wide : 40; } Spaced;
typedef struct { uint32_t kind; uint64_t object; const char *name; } Naming;

enum { ROOT = 1, EXTRA, LIMITS, PRIVATE };
typedef struct { uint32_t tag; void *next; } Header;
typedef struct { uint32_t tag; void *next; int value; } Root;
typedef struct { Header header; int value; } Extra;
typedef struct { uint32_t tag; void *next; int most; uint32_t room; char *name; } Limits;

Device device_new(void);
void device_close(Device device);
Buffer buffer_new(Device device);
void buffer_destroy(Device device, Buffer buffer);
int buffer_size(Buffer buffer);
int buffers_new(Device device, int count, Buffer *buffers);
void buffers_delete(int count, const Buffer *buffers);
void buffer_label(Buffer buffer, int length, const char *text);
void object_name(Device device, const Naming *naming);
Pool pool_new(Device device);
void pool_reset(Device device, Pool pool);
void pool_destroy(Device device, Pool pool);
void sets_new(Device device, const Request *request, Set *sets);
int set_is_valid(Set set);
File file_open(int succeeds);
int file_is_open(File file);
int file_close(File file, int succeeds);

int total(void);
void add_numbers(int count, const int *numbers);
void add_vertices(uint32_t count, const Vertex *vertices);
void add_bytes(const void *bytes, size_t pairs);
void add_lines(int count, const char *const *lines);
void add_blob(const Blob *blob);
void add_nodes(const Node *first);
typedef struct { uint32_t size; uint8_t data[]; } Sized;
void add_sized(const Sized *sized);
Blob get_blob(void);
void add_unseen(const Blob *blob, const int *more);
void list_items(uint32_t *count, int *items);
int describe(int capacity, char *text);
int fetch(void *bytes, int capacity);
void scale(float *values, size_t count);
void run_batch(const Batch *batch);
void bind_indices(int is_bound);
void draw(int count, const void *indices);
void set_argument(size_t size, const void *value);
void add_if(int is_used, const int *value);
void query(uint32_t kind, int *values);
void release_with(void (*release)(void *));
void remember(void *context);
int is_remembered(void *context);
int count_inline(uint32_t *count);
int count_in_sub(uint32_t *count);

int number_whole(Number number);
Floats floats_swap(Floats floats);
void set_property(const Property *property);
void get_property(uint32_t kind, Payload *payload);
Packed packed_next(Packed packed);
int spaced_sum(Spaced spaced);
int widen(char letter);
void add_chain(const Root *root);
void get_limits(Root *root);
