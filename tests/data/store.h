/* A small library in the handle, status and out-parameter style. */
#include <stdbool.h>
#include <stddef.h>

typedef enum { STORE_OK = 7, STORE_PARTIAL, STORE_FAILED } StoreStatus;
typedef struct StoreEnvT *StoreEnv;
typedef struct StoreTableT *StoreTable;
typedef struct StoreRowT *StoreRow;
typedef struct { size_t count; } StoreShape;

extern int store_live;
extern char store_freed[64];

StoreStatus StoreCreateEnv(StoreEnv *env);
void StoreDestroyEnv(StoreEnv env);
StoreStatus StoreCreateTable(StoreEnv env, const int *cells, size_t count, StoreTable *table);
StoreStatus StoreCreateTables(StoreEnv env, int count, StoreTable *tables);
void StoreDestroyTable(StoreTable table);
StoreStatus StoreRetainTable(StoreTable table);
StoreStatus StoreAdoptTable(StoreEnv env, StoreTable table);
StoreStatus StoreCountRows(StoreTable table, size_t *count);
StoreStatus StoreGetRow(StoreTable table, size_t index, StoreRow *row);
void StoreDestroyRow(StoreRow row);
StoreStatus StoreNextRow(StoreRow *row);
StoreStatus StoreGetCell(StoreRow row, int *cell);
StoreStatus StoreGetCells(StoreTable table, const int **cells, size_t *count);
StoreStatus StoreCopyCells(StoreTable table, void *cells);
StoreStatus StoreFill(const StoreShape *shape, int *cells);
StoreStatus StoreSum(size_t count, StoreTable *tables, int *sum);
StoreStatus StoreDescribe(StoreTable table, const char *prefix, char **text);
StoreStatus StoreVisit(StoreTable table, StoreStatus (*visit)(const int *cells, size_t count));
StoreStatus StoreDump(StoreTable table, bool destroy, int *first);
StoreStatus StoreSetCells(StoreTable table, const int *cells, size_t count);
StoreStatus StoreDropIfEmpty(StoreTable *table);
void StoreOnExit(void (*hook)(void));
size_t StoreCellBytes(StoreTable table);
