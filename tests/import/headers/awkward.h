/* One of everything that C can declare. */
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include "awkward_part.h"

#define COUNT 4
#define MASK (0x0F << COUNT)
#define NEGATIVE (-7)
#define LOWEST (-9223372036854775807LL - 1)
#define HIGHEST (~0ull)
#define UNSIGNED_ONES (~0u)
#define LETTER 'a'
#define RATIO 0.1f
#define TINY 1e-300
#define ENDLESS (1e308 * 10)
#define TITLE "a \"b\"" " c"
#define LINES "a\nb"
#define CUT "a\0b"
#define WIDE L"a"
#define BUILT __DATE__
#define OPEN {
#define OPENS_TOO OPEN
#define HALF (
#define API extern
#define NOTHING
#define TWICE(x) (2 * (x))
#define EIGHT TWICE(COUNT)
#define NO_ENGINE ((engine *)0)
#define KEEP ((release)-1)
#define GONE 1
#undef GONE

typedef struct engine engine;
typedef struct job_s *job;
typedef engine *engine_pointer;
typedef void *token;
typedef const void *bytes;
typedef unsigned char u8;
typedef int descriptor;
typedef float vector[3];
typedef void (*release)(void *);
typedef int visitor(job current, void *context);
typedef void (*logger)(const char *format, ...);

typedef enum { SLOW = -1, FAST } speed;
enum access { READ = 1, WRITE = 2, RUN = 4, SHARE = 8, ALL = 15 };
enum { FIRST = 10, SECOND };
enum huge { HUGE_ONE = 1ull << 40 };
#define FAST FAST

typedef uint64_t usage_flags;
static const usage_flags USAGE_COPY = 1;
static const usage_flags USAGE_DRAW = 2;
static const int DEPTH = 3;

typedef struct node {
  struct node *next;
  const char *const *names;
  int in;
  short grid[2][COUNT];
  union {
    int whole;
    double real;
  };
  struct {
    char x, y;
  } point;
  enum { LEFT, RIGHT } side;
  int (*compare)(const struct node *a, const struct node *b);
  logger log;
} node;

struct bits {
  char tag;
  unsigned low : 3, : 2, high : 20;
  unsigned spills : 9;
  bool flag : 1;
  int64_t wide : 40;
};

struct message {
  uint32_t length;
  u8 data[];
};

struct __attribute__((packed)) wire {
  char kind;
  int value;
};
struct envelope {
  struct wire contents;
};
struct aligned {
  _Alignas(32) int value;
};
struct precise {
  long double value;
};
struct query {
  int rows;
};

extern int last_error;

API engine *engine_open(const char *path, enum access access, speed);
int engine_start(engine_pointer self, job *out, visitor *visit, void *context);
size_t engine_write(engine *self, bytes data, size_t length);
int engine_read(engine *self, token buffer, int size);
void engine_move(engine *self, const vector by, float matrix[4][4], int rest[]);
void engine_bind(descriptor file, release, usage_flags usage, struct bits bits, div_t division);
void (*engine_hook(int signal, void (*handler)(int number)))(int);
int query(struct query *query);
int engine_send(const struct wire *wire, struct message *message, struct precise *);
int engine_post(struct envelope envelope);
long double engine_measure(void);
int engine_print(engine *self, const char *format, ...);
int engine_vprint(engine *self, const char *format, va_list arguments);
int engine_old();
int engine_seek(int offset) __asm__("engine_seek64");
engine *engine_open(const char *, enum access, speed);
static inline int engine_version(void) { return 1; }
