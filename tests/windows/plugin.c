/* Stands for a delegate's plug-in and for an accelerator. It says when it is loaded, and writes to
 * the file that its first option names. */
#include <stdio.h>
#include <stdlib.h>

typedef struct {
    void *data;
    int (*prepare)(void *, void *);
    void *rest[5];
} delegate;

__attribute__((constructor)) static void announce(void) {
    puts("the plug-in is loaded");
    fflush(stdout);
}

static int prepare(void *context, void *self) { return 0; }

void *tflite_plugin_create_delegate(char **keys, char **values, size_t count, void *report) {
    FILE *file = fopen(values[0], "w");
    if (!file) return NULL;
    fputs(keys[0], file);
    fclose(file);
    delegate *made = calloc(1, sizeof *made);
    made->prepare = prepare;
    return made;
}

void tflite_plugin_destroy_delegate(void *made) { free(made); }
