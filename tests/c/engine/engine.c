#include "engine.h"

#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

// 1 in a faulty copy of the library.
#ifndef BUG
#define BUG 0
#endif

struct Engine {
    _Atomic int sum;
    int *later, size, counters[8], counter_count, labels[8], label_count;
    unsigned char *mapping;
    Engine group;
};

Engine engine_new(void) { return calloc(1, sizeof(struct Engine)); }
void engine_add(Engine engine, int amount) { engine->sum += amount; }
int engine_sum(Engine engine) { return engine->sum; }
void engine_raise(Engine engine, int signal) { raise(signal); }
void engine_ask(Engine engine, Done done, void *userdata) { done(engine_sum(engine), userdata); }

void engine_add_in_parallel(Engine engine, int times) {
#pragma omp parallel for num_threads(4)
    for (int i = 0; i < times; i++) engine_add(engine, 1000);
}

void engine_fail(Engine engine, void *jump) {
    engine_add(engine, 1000);
    longjmp(jump, 1);
}

static void add(Engine engine, int amount) { engine->sum += amount; }
static void twice(Engine engine) { engine->sum *= 2; }

Function engine_find(const char *name) {
    if (!strcmp(name, "engine_add")) return (Function)add;
    return !strcmp(name, "engine_double") || !strcmp(name, "engine_secret") ? (Function)twice : NULL;
}

double engine_average(int count, ...) {
    va_list values;
    va_start(values, count);
    double sum = 0;
    for (int i = 0; i < count; i++) sum += va_arg(values, int), sum += va_arg(values, double);
    va_end(values);
    return sum / count;
}

int engine_visit(int count, Visitor visitor, void *userdata) {
    int total = 0;
    for (int i = 0; i < count + BUG; i++) total = total * (i < count ? 10 : 1) + visitor(i, userdata);
    return total;
}

void engine_sum_later(Engine engine, int *sum) { engine->later = sum; }
void engine_wait(Engine engine) { *engine->later = engine->sum + BUG; }

unsigned char *engine_map(Engine engine, int size) { return engine->mapping = calloc(1, engine->size = size); }

int engine_run(Engine engine) {
    for (int i = 0; i < engine->size; i++) engine->sum += engine->mapping[i];
    engine->mapping[0] = engine->sum + BUG;
    return engine->sum;
}

void engine_unmap(Engine engine) {
    engine_run(engine);
    free(engine->mapping);
    engine->size = 0;
}

static _Thread_local Engine current;

Engine engine_join(Engine group) {
    Engine engine = engine_new();
    engine->group = group;
    return engine;
}

static Engine group(void) { return current->group ? current->group : current; }

int engine_use(Engine engine) { return current = engine, 1; }
int counter_new(void) { return ++current->counter_count; }
int counter_next(int counter) { return ++current->counters[counter]; }
int label_new(int value) { return group()->labels[++group()->label_count] = value, group()->label_count; }
int label_value(int label) { return group()->labels[label]; }

int *engine_total(Engine engine) { return (int *)&engine->sum; }
const int *engine_peek(Engine engine) { return (int *)&engine->sum; }
Methods engine_methods(void) { return (Methods){twice}; }
void engine_info(Info *info) { strcpy(info->name, BUG ? "engines" : "engine"); }
void engine_add_one(Engine engine) { engine_add(engine, 1); }

void engine_add_all(Engine engine, int count, const int *amounts) {
    while (count--) engine->sum += amounts[count];
}

void *engine_token(void) { return malloc(1000); }
void engine_keep(void *token) {}
void engine_free(void *token) { free(token); }

long engine_copy(int *to, const int *from, int count) {
    for (int i = 0; i < count; i++) to[i] = from[i] + 1;
    return labs(to - from) < count ? to - from : count;
}

void engine_reverse(char *to, const char *from, int size) {
    for (int i = 0; i < size; i++) to[i] = from[size - 1 - i];
}

int engine_count(const int *begin, const int *end) {
    int sum = 0;
    while (begin < end) sum += *begin++;
    return sum;
}

void engine_divide(int number, int *half, int *rest) { *half = number / 2, *rest = number % 2; }
void engine_set(Engine engine, int sum) { engine->sum = sum; }
void engine_clear(Engine engine) { engine->sum = 0; }
void engine_negate(Engine engine) { engine->sum = -engine->sum; }
void engine_mirror(Point *to, const Point *from) { to->x = from->y, to->y = from->x; }
int engine_place(const char *text, const char *cursor) { return cursor - text; }
int engine_ends_at(int count, const int *numbers, const void *end) { return numbers + count == end; }
