#include "store.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct StoreEnvT { StoreTable adopted; };
struct StoreTableT { StoreEnv env; const int *cells; size_t count; int references; };
int store_live;
char store_freed[64];

static void *make(size_t size) { store_live++; return calloc(1, size); }
static void drop(void *object, size_t size, const char *letter) {
    if (strlen(store_freed) < 63) strcat(store_freed, letter);
    memset(object, 0xAB, size);
    free(object);
    store_live--;
}

StoreStatus StoreCreateEnv(StoreEnv *env) { *env = make(sizeof **env); return STORE_OK; }
void StoreDestroyEnv(StoreEnv env) {
    if (env->adopted) StoreDestroyTable(env->adopted);
    drop(env, sizeof *env, "e");
}
StoreStatus StoreCreateTable(StoreEnv env, const int *cells, size_t count, StoreTable *table) {
    StoreTable made = *table = make(sizeof **table);
    *made = (struct StoreTableT){env, cells, count, 1};
    if (count && cells[0] < 0) {  /* fails, and leaves a dangling pointer behind */
        drop(made, sizeof *made, "");
        return STORE_FAILED;
    }
    return count ? STORE_OK : STORE_PARTIAL;
}
StoreStatus StoreCreateTables(StoreEnv env, int count, StoreTable *tables) {
    for (int i = 0; i < count; i++) StoreCreateTable(env, 0, 0, tables + i);
    return STORE_OK;
}
void StoreDestroyTable(StoreTable table) { if (!--table->references) drop(table, sizeof *table, "t"); }
StoreStatus StoreRetainTable(StoreTable table) { table->references++; return STORE_OK; }
StoreStatus StoreAdoptTable(StoreEnv env, StoreTable table) {
    if (env->adopted) return STORE_FAILED;
    env->adopted = table;
    return STORE_OK;
}
StoreStatus StoreCountRows(StoreTable table, size_t *count) { *count = table->count; return STORE_OK; }
StoreStatus StoreGetRow(StoreTable table, size_t index, StoreRow *row) {
    *row = (StoreRow)(table->cells + index);
    return STORE_OK;
}
void StoreDestroyRow(StoreRow row) { abort(); }
StoreStatus StoreNextRow(StoreRow *row) { *row = (StoreRow)((int *)*row + 1); return STORE_OK; }
StoreStatus StoreGetCell(StoreRow row, int *cell) { *cell = *(int *)row; return STORE_OK; }
StoreStatus StoreGetCells(StoreTable table, const int **cells, size_t *count) {
    *cells = table->cells;
    *count = table->count;
    return STORE_OK;
}
StoreStatus StoreCopyCells(StoreTable table, void *cells) {
    memcpy(cells, table->cells, StoreCellBytes(table));
    return STORE_OK;
}
StoreStatus StoreFill(const StoreShape *shape, int *cells) {
    for (size_t i = 0; i < shape->count; i++) cells[i] = 9;
    return STORE_OK;
}
StoreStatus StoreSum(size_t count, StoreTable *tables, int *sum) {
    *sum = 0;
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < tables[i]->count; j++) *sum += tables[i]->cells[j];
    return STORE_OK;
}
StoreStatus StoreDescribe(StoreTable table, const char *prefix, char **text) {
    *text = malloc(1 << 20);
    sprintf(*text, "%s%zu rows", prefix ? prefix : "", table->count);
    return STORE_OK;
}
StoreStatus StoreVisit(StoreTable table, StoreStatus (*visit)(const int *, size_t)) {
    return visit(table->cells, table->count);
}
StoreStatus StoreDump(StoreTable table, bool destroy, int *first) {
    *first = table->cells[0];
    if (destroy) StoreDestroyTable(table);
    return STORE_OK;
}
StoreStatus StoreSetCells(StoreTable table, const int *cells, size_t count) {
    table->cells = cells;
    table->count = count;
    return STORE_OK;
}
StoreStatus StoreDropIfEmpty(StoreTable *table) {
    if (!(*table)->count) StoreDestroyTable(*table), *table = 0;
    return STORE_OK;
}
void StoreOnExit(void (*hook)(void)) {  /* with NULL, calls the earlier one */
    static void (*kept)(void);
    if (hook) kept = hook; else kept();
}
size_t StoreCellBytes(StoreTable table) { return table->count * sizeof(int); }
