/* A library with each thing that `objects` has a rule for. */
#include <stdbool.h>
#include <stddef.h>

typedef enum { SHELF_OK, SHELF_FULL, SHELF_NO_SUCH } ShelfStatus;
typedef enum { SHELF_POETRY = 1, SHELF_PROSE } ShelfGenre;
typedef struct ShelfCaseT *ShelfCase;
typedef struct ShelfBookT *ShelfBook;
typedef struct { int width, height; } ShelfSize;
typedef struct { int count; float values[]; } ShelfMarks;
typedef struct {
    ShelfStatus (*Visit)(ShelfBook book, const char *title);
    void (*Finish)(void);
} ShelfReader;

int ShelfLiving(void);
ShelfStatus ShelfCreateCase(const char *name, ShelfCase *made);
ShelfStatus ShelfCreateCaseOfNothing(ShelfCase *made);
void ShelfDestroyCase(ShelfCase bookcase);
const char *ShelfGetCaseName(ShelfCase bookcase);
ShelfStatus ShelfAddCaseBook(ShelfCase bookcase, const char *title, const short *pages, size_t count);
ShelfStatus ShelfGetNumCaseBooks(ShelfCase bookcase, int *count);
ShelfStatus ShelfGetCaseBook(ShelfCase bookcase, int index, ShelfBook *book);
ShelfBook ShelfFindCaseBook(ShelfCase bookcase, const char *title);
ShelfStatus ShelfVisitCase(ShelfCase bookcase, ShelfStatus (*visit)(ShelfBook book, const short *pages, size_t count));
ShelfStatus ShelfReadCase(ShelfCase bookcase, const ShelfReader *reader);

ShelfStatus ShelfGetBookGenre(ShelfBook book, ShelfGenre *genre);
void ShelfSetBookGenre(ShelfBook book, const ShelfGenre *genre);
void ShelfGetBookPages(ShelfBook book, const short **pages, size_t *count);
void ShelfGetBookSize(ShelfBook book, ShelfSize *size);
void ShelfGetBookEnds(ShelfBook book, short *first, short *last);
void ShelfGetBookCorners(ShelfBook book, int corners[2]);
void ShelfGetBookTitle(ShelfBook book, char **title);
void ShelfCopyBookTitle(ShelfBook book, char *buffer, size_t *size);
ShelfStatus ShelfNextBook(ShelfBook *book);

ShelfMarks *ShelfMarksCreate(int count);
void ShelfMarksFree(ShelfMarks *marks);
float ShelfMarksSum(const ShelfMarks *marks);

int ShelfDot(const int *left, const int *right, int count);
int ShelfCountPages(const ShelfBook *books, int count);
void ShelfDouble(int *number);
void ShelfGuess(double *unknown);
