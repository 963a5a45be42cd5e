// A library that shares its threads, its stack and its callbacks with the program.
typedef struct Engine *Engine;
typedef void (*Done)(int value, void *userdata);

Engine engine_new(void);
void engine_add(Engine engine, int amount);
int engine_sum(Engine engine);
void engine_add_in_parallel(Engine engine, int times);
void engine_fail(Engine engine, void *jump);
void engine_raise(Engine engine, int signal);
void engine_ask(Engine engine, Done done, void *userdata);

typedef void (*Function)(void);
typedef int (*Visitor)(int value, void *userdata);

Function engine_find(const char *name);
double engine_average(int count, ...);
int engine_visit(int count, Visitor visitor, void *userdata);

// The sum is stored only at the next `engine_wait`.
void engine_sum_later(Engine engine, int *sum);
void engine_wait(Engine engine);

// While it is mapped, `engine_run` adds up these bytes and puts the sum's low byte in the first.
unsigned char *engine_map(Engine engine, int size);
int engine_run(Engine engine);
void engine_unmap(Engine engine);

// Each engine numbers its own counters, and the engines of one group number their labels.
Engine engine_join(Engine group);
int engine_use(Engine engine);
int counter_new(void);
int counter_next(int counter);
int label_new(int value);
int label_value(int label);

typedef struct { void (*twice)(Engine engine); } Methods;
typedef struct { char name[16]; } Info;

int *engine_total(Engine engine);
const int *engine_peek(Engine engine);
Methods engine_methods(void);
void engine_info(Info *info);
void engine_add_all(Engine engine, int count, const int *amounts);
void engine_add_one(Engine engine);

void *engine_token(void);
void engine_keep(void *token);
void engine_free(void *token);

// It copies forwards, so the result depends on how the two overlap. Gives their distance.
long engine_copy(int *to, const int *from, int count);
void engine_reverse(char *to, const char *from, int size);
int engine_count(const int *begin, const int *end);
void engine_divide(int number, int *half, int *rest);

typedef struct { int x, y; } Point;
void engine_mirror(Point *to, const Point *from);
int engine_place(const char *text, const char *cursor);
int engine_ends_at(int count, const int *numbers, const void *end);

// The description leaves these out.
void engine_set(Engine engine, int sum);
void engine_clear(Engine engine);
void engine_negate(Engine engine);
